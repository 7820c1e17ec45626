//! The function library, `shaders/library/`. Any shader may call its functions, and gets those that it names.
//!
//! A function's name ends in the type of its first argument. Its text starts at a `fn` in the first column, or at the
//! comment above that, and ends at the next `}` there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use minijinja::context;

use crate::template;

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

static FUNCTIONS: LazyLock<BTreeMap<&str, Function>> = LazyLock::new(|| {
    let mut functions = BTreeMap::<_, Function>::new();
    for text in TEXT.split_inclusive("\n}\n").map(str::trim) {
        let Some((name, body)) = text.lines().find_map(|line| line.strip_prefix("fn ")?.split_once('(')) else {
            continue;
        };
        let body = text.split_once(body).map_or("", |(_, rest)| rest);
        // A function comes after those that it calls.
        let called: u32 = words(body).filter_map(|word| functions.get(word)).map(|function| function.cost).sum();
        let has_loop =
            words(body).any(|word| word == "for" || functions.get(word).is_some_and(|function| function.has_loop));
        let own = body
            .split_whitespace()
            .filter(|word| word.len() <= 2 && word.starts_with(['+', '-', '*', '/', '&', '|', '<', '>']));
        functions.insert(name, Function { name, text, cost: (called + own.count() as u32).max(1), has_loop });
    }
    functions
});

/// The names and numbers in `text`, its comments aside.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter_map(|line| line.split("//").next());
    code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
}

pub(crate) fn find(name: &str) -> Option<&'static Function> {
    FUNCTIONS.get(name)
}

/// `shader` with the functions that it calls after it, and with the directives that the whole needs in front.
pub(crate) fn link(mut shader: String) -> String {
    let named = |text| words(text).filter(|word| word.contains('_')).filter_map(find);
    let (mut wanted, mut linked): (Vec<_>, _) = (named(&shader).collect(), BTreeSet::new());
    let mut functions = String::new();
    while let Some(function) = wanted.pop() {
        if linked.insert(function.name) {
            wanted.extend(named(function.text));
            functions.extend(["\n", function.text, "\n"]);
        }
    }
    shader += &functions;
    let (mut directives, lines): (Vec<_>, Vec<_>) =
        shader.split_inclusive('\n').partition(|line| line.starts_with("enable "));
    directives.extend(words(&shader).any(|word| word == "f64").then_some("enable wgpu_f64;\n"));
    BTreeSet::from_iter(directives).into_iter().chain(lines).collect()
}
