//! Turns the templates in `shaders/` into WGSL.

mod filters;
mod variables;

use std::sync::LazyLock;

use compute_core::plan::Plan;
use compute_core::{Error, Result};
pub(crate) use minijinja::Value;
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};

pub(crate) use self::variables::{context, list, record};

static ENVIRONMENT: LazyLock<Result<Environment<'static>, minijinja::Error>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    filters::add_to(&mut environment);
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_loader(|name| {
        Ok(shaders::TEMPLATES.iter().find(|(path, _)| *path == name).map(|(_, text)| text.to_string()))
    });
    Ok(environment)
});

/// A whole shader, with what it calls of the library.
pub(crate) fn render(path: &str, context: Value) -> Result<String> {
    fill(path, context).map(|shader| crate::library::link(&shader))
}

pub(crate) fn fill(path: &str, context: Value) -> Result<String> {
    let failed = |error: &minijinja::Error| Error::Shader(format!("{path}: {error:#}"));
    let template = ENVIRONMENT.as_ref().map_err(failed)?.get_template(path);
    template.and_then(|template| template.render(context)).map_err(|error| failed(&error))
}

/// The WGSL of a plan's first step. A plan with nothing to do has none.
pub(crate) fn first_wgsl(plan: &Plan) -> Result<String> {
    plan.steps().next().map_or(Ok(String::new()), |step| step.shader.wgsl())
}
