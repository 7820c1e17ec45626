//! What templates may call. In the forms that `shaders/` uses they mean what Jinja's do. minijinja's own set is slow to
//! build.

use minijinja::value::Rest;
use minijinja::{Environment, Error, ErrorKind, Value};

use super::list;

/// Of the value and the arguments. `None` if they do not suit it.
type Filter = fn(&Value, &[Value]) -> Option<Value>;

const FILTERS: &[(&str, Filter)] = &[
    ("abs", |value, _| Some(value.as_i64()?.abs().into())),
    ("batch", |value, size| Some(list(items(value)?.chunks(size.first()?.as_usize()?)))),
    ("first", |value, _| items(value)?.first().cloned()),
    ("indent", indent),
    ("int", |value, _| value.to_string().parse::<i64>().ok().map(Value::from)),
    ("join", |value, between| {
        Some(items(value)?.iter().map(Value::to_string).collect::<Vec<_>>().join(between.first()?.as_str()?).into())
    }),
    ("last", |value, _| items(value)?.pop()),
    ("length", |value, _| value.len().map(Value::from)),
    ("max", |value, _| items(value)?.into_iter().max()),
    ("min", |value, _| items(value)?.into_iter().min()),
];

fn items(value: &Value) -> Option<Vec<Value>> {
    value.try_iter().ok().map(Iterator::collect)
}

fn indent(text: &Value, arguments: &[Value]) -> Option<Value> {
    let [width, indents_first] = arguments else { return None };
    let (margin, mut indented) = (" ".repeat(width.as_usize()?), Vec::new());
    for line in text.as_str()?.lines() {
        let is_bare = line.is_empty() || (indented.is_empty() && !indents_first.is_true());
        indented.push(format!("{}{line}", if is_bare { "" } else { &margin }));
    }
    Some(indented.join("\n").into())
}

fn range(first: &Value, others: &[Value]) -> Option<Value> {
    let (start, end, step) = match others {
        [] => (0, first.as_i64()?, 1),
        [end] => (first.as_i64()?, end.as_i64()?, 1),
        [end, step, ..] => (first.as_i64()?, end.as_i64()?, step.as_i64()?),
    };
    Some(list((0..).map(|i| start + i * step).take_while(|number| (end - number) * step > 0)))
}

pub(super) fn add_to(environment: &mut Environment<'static>) {
    let checked = |filter: Filter| {
        move |arguments: Rest<Value>| {
            let result = arguments.split_first().and_then(|(value, others)| filter(value, others));
            result.ok_or_else(|| Error::from(ErrorKind::InvalidOperation))
        }
    };
    for &(name, filter) in FILTERS {
        environment.add_filter(name, checked(filter));
    }
    environment.add_function("range", checked(range));
}
