//! Evaluates one string of a profile, with minijinja.

use std::collections::HashSet;
use std::io;

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Value as Jinja, ValueKind};
use minijinja::{Environment, ErrorKind, UndefinedBehavior};
use quorate_evidence::input::boolean;
use serde_json::{Map, Value};

use crate::yaml::{ParseError, Parsed, YamlPath};

/// Instructions, and bytes of output, for all the strings of one rendering together.
const FUEL: u64 = 500_000;
const ROOM: usize = 4 << 20;
const TOO_LARGE: &str = "the templates produce too much data";
/// In one tag, and in one string. minijinja compiles a chain of either by recursion, with no limit of its own.
const OPERATORS: usize = 500;
const BRANCHES: usize = 50;

pub(super) struct Evaluator {
    environment: Environment<'static>,
    context: Jinja,
    /// Every dotted name in the context, for suggestions.
    names: Vec<String>,
    fuel: u64,
    room: usize,
}

impl Evaluator {
    pub fn new(context: &Value) -> Self {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_recursion_limit(50);
        environment.set_fuel(Some(FUEL));
        // It would print the context, secrets and all.
        environment.remove_global("debug");
        environment.set_debug(false);
        // Jinja's function of this name would stand in for the variable where that is withheld.
        environment.remove_global("namespace");
        environment
            .set_syntax(SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default());
        // Jinja's `True` and `None` are Python's, and wrong in any flag or manifest.
        environment.set_formatter(|out, state, value| match value.kind() {
            ValueKind::Bool => Ok(write!(out, "{}", value.is_true())?),
            ValueKind::None => Err(minijinja::Error::new(ErrorKind::InvalidOperation, "none is not text")),
            _ => minijinja::escape_formatter(out, state, value),
        });
        let mut names = Vec::new();
        collect_names(context, "", &mut names);
        Self { environment, context: to_jinja(context), names, fuel: FUEL, room: ROOM }
    }

    /// The value of a string leaf, or `None` if it is to be dropped.
    pub fn leaf(&mut self, source: &str, at: &YamlPath) -> Parsed<Option<Value>> {
        if let Some(expression) = sole_expression(source) {
            let value = self.evaluate(expression, at)?;
            let value = to_json(&value, &mut self.room, 0).map_err(|cause| at.error(cause))?;
            Ok(Some(value).filter(|value| !value.is_null()))
        } else if ["{{", "{%", "{#"].iter().any(|opening| source.contains(opening)) {
            self.text(source, at).map(|text| Some(text.into()))
        } else {
            Ok(Some(source.into()))
        }
    }

    /// Whether the expression of a `$when` holds. Braces around it are allowed.
    pub fn holds(&mut self, source: &str, at: &YamlPath) -> Parsed<bool> {
        let braced = format!("{{{{ {source} }}}}");
        let expression = sole_expression(source).or_else(|| sole_expression(&braced));
        let expression =
            expression.ok_or_else(|| at.error("`$when` takes one expression, such as `values.tls`"))?;
        let value = self.evaluate(expression, at)?;
        if value.as_str().and_then(boolean) == Some(false) {
            let error =
                at.error(format!("`$when` is given the text `{value}`, and any text would count as true"));
            return Err(error.help("give the value a default of `true` or `false`, without quotes"));
        }
        Ok(value.is_true())
    }

    fn evaluate(&mut self, source: &str, at: &YamlPath) -> Parsed<Jinja> {
        check_length(source, true, at)?;
        let expression = self.environment.compile_expression(source).map_err(|error| failed(&error, at))?;
        let value = expression.eval(self.context.clone());
        let value = value.map_err(|error| self.explain(&error, expression.undeclared_variables(true), at))?;
        if !value.is_undefined() {
            return Ok(value);
        }
        // A slip and an `if` without `else` are both undefined, but only the slip fails to print.
        self.text(&format!("{{{{ {source} }}}}"), at)?;
        Ok(Jinja::from(()))
    }

    fn text(&mut self, source: &str, at: &YamlPath) -> Parsed<String> {
        check_length(source, false, at)?;
        self.environment.set_fuel(Some(self.fuel));
        let template = self.environment.template_from_str(source).map_err(|error| failed(&error, at))?;
        let mut output = Bounded { bytes: Vec::new(), room: self.room };
        let rendered = template.render_captured_to(self.context.clone(), &mut output);
        let rendered =
            rendered.map_err(|error| self.explain(&error, template.undeclared_variables(true), at))?;
        self.fuel = rendered.state().fuel_levels().map_or(self.fuel, |(_, left)| left);
        self.room = output.room;
        Ok(String::from_utf8_lossy(&output.bytes).into_owned())
    }

    /// Names the unknown variable, which minijinja does not.
    fn explain(&self, error: &minijinja::Error, used: HashSet<String>, at: &YamlPath) -> ParseError {
        let is_global = |name: &str| self.environment.globals().any(|(global, _)| global == name);
        let unknown = used.into_iter().filter(|name| !self.names.contains(name) && !is_global(name));
        // In `values.etcd-image`, both `values.etcd` and `image` are unknown; the first tells more.
        let Some(name) = unknown.min_by_key(|name| (!name.contains('.'), name.clone())) else {
            return failed(error, at);
        };
        if ["name", "namespace", "members", "storage"].contains(&name.as_str()) {
            return at
                .error(format!("`{name}` is not known in `install` and `images`"))
                .help("an installation is shared between scenarios, so it cannot depend on one store");
        }
        let depth = |name: &str| name.matches('.').count();
        let peers: Vec<_> = self.names.iter().filter(|known| depth(known) == depth(&name)).collect();
        let error =
            at.error(format!("the template uses `{name}`, which is not defined")).among(&name, &peers);
        match peers.iter().find(|peer| peer.starts_with(&format!("{name}_"))) {
            Some(dashed) => error.suggest(*dashed),
            None => error,
        }
    }
}

fn check_length(source: &str, is_expression: bool, at: &YamlPath) -> Parsed<()> {
    let (mut operators, mut branches) = (0, 0);
    for (token, _) in tokenize(source, is_expression, SyntaxConfig::default()).map_while(Result::ok) {
        match token {
            Token::VariableStart | Token::BlockStart => operators = 0,
            Token::Ident("elif") => branches += 1,
            Token::Str(_) | Token::String(_) | Token::Int(_) | Token::Comma | Token::Colon => {}
            _ => operators += 1,
        }
        if operators > OPERATORS || branches > BRANCHES {
            return Err(at.error(format!(
                "the template is too long: the limits are {OPERATORS} names and operators in a tag, and {BRANCHES} `elif`"
            )));
        }
    }
    Ok(())
}

fn failed(error: &minijinja::Error, at: &YamlPath) -> ParseError {
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => at.error("the templates take too much work to render"),
        (ErrorKind::WriteFailure, _) => at.error(TOO_LARGE),
        (kind, Some(detail)) => at.error(format!("in the template: {kind}: {detail}")),
        (kind, None) => at.error(format!("in the template: {kind}")),
    }
}

/// The inside of `source`, if that is one `{{ ... }}` and nothing else.
pub(super) fn sole_expression(source: &str) -> Option<&str> {
    let inside = source.strip_prefix("{{")?.strip_suffix("}}")?;
    let (mut open, mut quote, mut chars) = (0_usize, None, inside.chars());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(_), '\\') => drop(chars.next()),
            (Some(opening), _) if opening == c => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            (None, '{' | '[' | '(') => open += 1,
            (None, '}' | ']' | ')') => open = open.checked_sub(1)?,
            _ => {}
        }
    }
    let inside = inside.strip_prefix(['-', '+']).unwrap_or(inside);
    Some(inside.strip_suffix(['-', '+']).unwrap_or(inside))
}

fn collect_names(value: &Value, prefix: &str, names: &mut Vec<String>) {
    for (key, value) in value.as_object().into_iter().flatten() {
        names.push(format!("{prefix}{key}"));
        collect_names(value, &format!("{prefix}{key}."), names);
    }
}

fn to_jinja(value: &Value) -> Jinja {
    match value {
        Value::Null => Jinja::from(()),
        Value::Bool(on) => Jinja::from(*on),
        Value::Number(number) => number.as_i64().map_or_else(|| Jinja::from(number.as_f64()), Jinja::from),
        Value::String(text) => Jinja::from(text.as_str()),
        Value::Array(items) => items.iter().map(to_jinja).collect(),
        Value::Object(entries) => {
            Jinja::from_pairs(entries.iter().map(|(key, item)| (key.as_str(), to_jinja(item))))
        }
    }
}

/// By hand, because Serde would turn an undefined item into null and follow a lazy list for ever.
fn to_json(value: &Jinja, room: &mut usize, depth: usize) -> Result<Value, &'static str> {
    const UNUSABLE: &str = "the expression gives something that is undefined or is not data";
    *room =
        room.checked_sub(16 + value.as_str().map_or(0, str::len)).filter(|_| depth < 100).ok_or(TOO_LARGE)?;
    let items = || value.try_iter().map_err(|_| UNUSABLE);
    Ok(match value.kind() {
        ValueKind::None => Value::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => Value::Number(value.to_string().parse().map_err(|_| UNUSABLE)?),
        ValueKind::String => value.to_string().into(),
        ValueKind::Seq | ValueKind::Iterable => {
            items()?.map(|item| to_json(&item, room, depth + 1)).collect::<Result<_, _>>()?
        }
        ValueKind::Map => {
            let mut entries = Map::new();
            for key in items()? {
                let item = value.get_item(&key).map_err(|_| UNUSABLE)?;
                entries.insert(key.to_string(), to_json(&item, room, depth + 1)?);
            }
            entries.into()
        }
        _ => return Err(UNUSABLE),
    })
}

struct Bounded {
    bytes: Vec<u8>,
    room: usize,
}

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.room = self.room.checked_sub(bytes.len()).ok_or(io::ErrorKind::FileTooLarge)?;
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
