//! The function library, `shaders/library/`. Any shader may call its functions, and gets those that it names.
//!
//! A function's name ends in the type of its first argument. Its text starts at a `fn` in the first column, or at the
//! comment above that, and ends at the next `}` there.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::template::{self, context};

const ENABLE_F64: &str = "enable wgpu_f64;";

pub(crate) struct Function {
    pub name: &'static str,
    text: &'static str,
    /// Roughly its machine instructions, with those of all that it calls.
    pub cost: u32,
    pub has_loop: bool,
}

static TEXT: LazyLock<String> = LazyLock::new(|| {
    let inverse_factorials: Vec<_> = (0..20).map(|n| 1.0 / (1..=n).map(f64::from).product::<f64>()).collect();
    template::fill("library/main.wgsl", context! { inverse_factorials }).expect("the library depends on no input")
});

/// By their [keys](key).
type Functions<'a> = FxHashMap<(&'a str, &'a str), Function>;

static FUNCTIONS: LazyLock<Functions> = LazyLock::new(|| {
    let mut functions = Functions::default();
    for text in TEXT.split_inclusive("\n}\n").map(str::trim) {
        let Some((name, body)) = text.lines().find_map(|line| line.strip_prefix("fn ")?.split_once('(')) else {
            continue;
        };
        let body = text.split_once(body).map_or("", |(_, rest)| rest);
        let is_operator = |word: &&str| word.len() <= 2 && word.starts_with(['+', '-', '*', '/', '&', '|', '<', '>']);
        let (mut cost, mut has_loop) = (body.split_ascii_whitespace().filter(is_operator).count() as u32, false);
        for word in words(body) {
            // A function comes after those that it calls.
            let called = named(&functions, word);
            cost += called.map_or(0, |function| function.cost);
            has_loop |= word == "for" || called.is_some_and(|function| function.has_loop);
        }
        functions.extend(key(name).map(|key| (key, Function { name, text, cost: cost.max(1), has_loop })));
    }
    functions
});

/// What a function of this `name` does, and to which type. A conversion, such as `i32_from_f32`, goes by its result.
fn key(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('_').map(|(what, of)| (what.strip_suffix("_from").unwrap_or(what), of))
}

fn named<'a>(functions: &'a Functions<'a>, name: &'a str) -> Option<&'a Function> {
    functions.get(&key(name)?).filter(|function| function.name == name)
}

/// The names and numbers in `text`, its comments aside.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for line in text.lines() {
        let code = line.split_once("//").map_or(line, |(code, _)| code);
        words.extend(code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()));
    }
    words
}

/// The function that does `what` to the type with the suffix `of`.
pub(crate) fn find(what: &'static str, of: &'static str) -> Option<&'static Function> {
    FUNCTIONS.get(&(what, of))
}

/// `shader` with the functions that it calls after it, and with the directives that the whole needs in front.
pub(crate) fn link(shader: &str) -> String {
    let (mut texts, mut linked, mut directives) = (vec![shader], Vec::new(), Vec::new());
    let mut body = String::new();
    while let Some(text) = texts.pop() {
        for line in text.lines() {
            if line.starts_with("enable ") {
                directives.extend((!directives.contains(&line)).then_some(line));
            } else {
                body.extend([line, "\n"]);
            }
        }
        for word in words(text) {
            directives.extend((word == "f64" && !directives.contains(&ENABLE_F64)).then_some(ENABLE_F64));
            if let Some(function) = named(&FUNCTIONS, word).filter(|_| !linked.contains(&word)) {
                linked.push(word);
                texts.push(function.text);
            }
        }
        body.extend((!texts.is_empty()).then_some("\n"));
    }
    directives.push(&body);
    directives.join("\n")
}
