//! A page's switch, used as from the console.

use js_sys::{Array, Function, Promise, Reflect};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

use crate::harness::open;

/// Puts `query` in the page's address, with no reload. A worker cannot change its own.
fn set_query(query: &str) -> bool {
    let member = |object: &JsValue, name: &str| Reflect::get(object, &name.into()).ok().filter(JsValue::is_truthy);
    let Some(history) = member(&js_sys::global(), "history") else { return false };
    let replace = Function::from(member(&history, "replaceState").unwrap());
    replace.call3(&history, &JsValue::NULL, &"".into(), &query.into()).unwrap();
    true
}

gpu_tests! {
    async fn the_address_or_a_global_switches_the_profiler_on_for_devices_opened_after_it() {
        let switch = |on: bool| Reflect::set(&js_sys::global(), &"LANEWORK_PROFILE".into(), &on.into()).unwrap();
        set_query("?lanework-profiles&no-lanework-profile");
        let before = open().await?;
        let is_page = set_query("?a=1&lanework-profile");
        let by_address = open().await?;
        set_query("?");
        switch(true);
        let gpu = open().await?;
        for gpu in [&before, &by_address, &gpu] {
            let _scope = gpu.scope("from the page");
            gpu.upload(&[1u32; 100])?.read().await?;
        }
        drop(gpu);

        let function = Function::from(Reflect::get(&js_sys::global(), &"laneworkProfile".into()).unwrap());
        for _ in 0..2 {
            let results = JsFuture::from(Promise::from(function.call0(&JsValue::NULL).unwrap())).await.unwrap();
            assert_eq!(Array::from(&results).length(), 1 + u32::from(is_page));
            for result in Array::from(&results).iter() {
                let [table, trace, page] =
                    ["table", "trace", "html"].map(|name| Reflect::get(&result, &name.into()).unwrap().as_string().unwrap());
                assert!([&table, &trace, &page].iter().all(|text| text.contains("from the page")));
                assert!(table.contains("This card's ceilings") && trace.matches(r#""cat":"upload""#).count() == 1, "{table}");
            }
        }
        switch(false);
    }
}
