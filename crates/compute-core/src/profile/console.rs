//! A page has no environment and no end. `?lanework-profile` in its address, or the global `LANEWORK_PROFILE`, profiles
//! every device, and the global function `laneworkProfile()` gives the results so far.

use std::cell::RefCell;
use std::sync::Arc;

use js_sys::wasm_bindgen::JsValue;
use js_sys::wasm_bindgen::closure::Closure;
use js_sys::{Array, Object, Promise, Reflect};

use super::Profile;
use super::tally::Recorder;
use crate::{Gpu, Result};

/// A page may open a device for every job.
const KEPT_DEVICES: usize = 8;

thread_local! {
    /// With their devices' ids, the latest last.
    static RECORDERS: RefCell<Vec<(u64, Arc<Recorder>)>> = const { RefCell::new(Vec::new()) };
}

/// A device's part in this.
#[derive(Default)]
pub(crate) struct Switch(());

fn member(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

impl Switch {
    /// Starts to profile a new device, if the page says so.
    pub fn apply(&self, gpu: &Gpu) -> Result<()> {
        let global = js_sys::global();
        let query = member(&member(&global, "location"), "search").as_string().unwrap_or_default();
        let is_asked = query.split(['?', '&']).any(|part| matches!(part, "lanework-profile" | "lanework-profile=1"));
        if is_asked || member(&global, "LANEWORK_PROFILE").is_truthy() {
            RECORDERS.with_borrow_mut(|recorders| {
                if recorders.is_empty() {
                    let function =
                        Closure::<dyn Fn() -> Promise>::new(|| wasm_bindgen_futures::future_to_promise(results()));
                    _ = Reflect::set(&global, &"laneworkProfile".into(), &function.into_js_value());
                }
                // One more is kept, for the device that measures the ceilings.
                recorders.drain(..recorders.len().saturating_sub(KEPT_DEVICES));
                recorders.push((gpu.0.id, gpu.queue().probe().start(gpu)));
            });
        }
        Ok(())
    }
}

/// For each device, the latest first, an object with its `table`, `trace` and `html`.
async fn results() -> Result<JsValue, JsValue> {
    let profiles: Vec<_> = RECORDERS.with_borrow(|recorders| {
        recorders.iter().rev().take(KEPT_DEVICES).map(|(_, recorder)| recorder.profile()).collect()
    });
    // The program's devices may be closed by now, and a page sees one adapter.
    let gpu = Gpu::open().await.map_err(|error| js_sys::Error::new(&error.to_string()))?;
    RECORDERS.with_borrow_mut(|recorders| {
        recorders.extract_if(.., |(id, _)| *id == gpu.0.id).for_each(|(_, own)| gpu.queue().probe().stop(&own));
    });
    let (ceilings, results) = (gpu.ceilings().await, Array::new());
    for profile in profiles {
        let (profile, result) = (Profile { ceilings, ..profile }, Object::new());
        for (name, text) in [("table", profile.to_string()), ("trace", profile.trace()), ("html", profile.html())] {
            Reflect::set(&result, &name.into(), &text.into())?;
        }
        results.push(&result);
    }
    Ok(results.into())
}
