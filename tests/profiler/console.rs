//! A page's switch, used as from the console.

use js_sys::{Array, Function, Promise, Reflect};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

use crate::harness::open;

gpu_tests! {
    async fn a_global_switches_the_profiler_on_for_devices_opened_after_it() {
        let switch = |on: bool| Reflect::set(&js_sys::global(), &"LANEWORK_PROFILE".into(), &on.into()).unwrap();
        let before = open().await?;
        switch(true);
        let gpu = open().await?;
        for gpu in [&before, &gpu] {
            let _scope = gpu.scope("from the page");
            gpu.upload(&[1u32; 100])?.read().await?;
        }
        drop(gpu);

        let function = Function::from(Reflect::get(&js_sys::global(), &"laneworkProfile".into()).unwrap());
        for _ in 0..2 {
            let results = JsFuture::from(Promise::from(function.call0(&JsValue::NULL).unwrap())).await.unwrap();
            assert_eq!(Array::from(&results).length(), 1);
            let [table, trace, page] = ["table", "trace", "html"]
                .map(|name| Reflect::get(&Array::from(&results).get(0), &name.into()).unwrap().as_string().unwrap());
            assert!([&table, &trace, &page].iter().all(|text| text.contains("from the page")));
            assert!(table.contains("This card's ceilings") && trace.matches(r#""cat":"upload""#).count() == 1, "{table}");
        }
        switch(false);
    }
}
