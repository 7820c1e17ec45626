//! The variables of a template. minijinja's own `context!` inlines a map's code at each name, which is slow to build.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Object;

/// What a template can be given.
pub(crate) trait Variable {
    fn value(&self) -> Value;
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Variable for $type {
            fn value(&self) -> Value {
                self.into()
            }
        }
    )*};
}

plain!(bool, u32, u64, usize, i32, i64, f64, str, String, Value);

impl<T: Variable + ?Sized> Variable for &T {
    fn value(&self) -> Value {
        T::value(self)
    }
}

impl<T: Variable> Variable for Option<T> {
    fn value(&self) -> Value {
        self.as_ref().map_or(().into(), T::value)
    }
}

impl<T: Variable> Variable for [T] {
    fn value(&self) -> Value {
        list(self)
    }
}

impl<T: Variable> Variable for Vec<T> {
    fn value(&self) -> Value {
        list(self)
    }
}

pub(crate) fn list(items: impl IntoIterator<Item: Variable>) -> Value {
    #[inline(never)]
    fn of(next: &mut dyn FnMut() -> Option<Value>) -> Value {
        std::iter::from_fn(next).collect()
    }
    let mut items = items.into_iter();
    of(&mut || items.next().map(|item| item.value()))
}

/// Named values, as in `context! { width, rows => 2 * half, ..others }`. The first of a name counts.
macro_rules! context {
    (@value $name:ident) => { &$name };
    (@value $name:ident $value:expr) => { &$value };
    ($($name:ident $(=> $value:expr)?),* $(, ..$others:expr)* $(,)?) => {
        $crate::template::record(
            &[$(stringify!($name)),*],
            &[$($crate::template::context!(@value $name $($value)?),)* $(&$others,)*],
        )
    };
}

pub(crate) use context;

#[derive(Debug)]
struct Record {
    names: &'static [&'static str],
    /// One for each name, and then the records in which to look for other names.
    values: Vec<Value>,
}

/// What [`context!`] calls.
#[inline(never)]
pub(crate) fn record(names: &'static [&'static str], values: &[&dyn Variable]) -> Value {
    Value::from_object(Record { names, values: values.iter().map(|value| value.value()).collect() })
}

impl Object for Record {
    fn get_value(self: &Arc<Self>, name: &Value) -> Option<Value> {
        self.get_value_by_str(name.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        match self.names.iter().position(|&own| own == name) {
            Some(i) => Some(self.values[i].clone()),
            None => self.values[self.names.len()..].iter().find_map(|other| other.as_object()?.get_value_by_str(name)),
        }
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}
