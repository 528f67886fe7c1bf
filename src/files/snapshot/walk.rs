//! Finds the objects in JSON text of any size: alone, in a stream, in arrays and in Lists.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result};
use serde::de::{DeserializeOwned, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::header::Header;
use super::text::Window;
use crate::error::problem;
use crate::files::documents::{DEEPEST_NESTING, not_an_object, one_page, untyped};
use crate::model::object::{Json, decode};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Type {
    pub api_version: String,
    pub kind: String,
}

/// An object of which only the type has been read.
pub struct Found<'a, 'w> {
    pub of_type: &'a Type,
    window: &'a mut Window<'w>,
    length: Option<usize>,
}

impl Found<'_, '_> {
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        if let Some((object, length)) = self.window.look()? {
            self.length = Some(length);
            return Ok(object);
        }
        let object = self.whole()?;
        decode(&object).with_context(|| format!("{}: cannot read {}", self.window.origin, object.reference()))
    }

    pub fn whole(&mut self) -> Result<Value> {
        let (mut object, length) = self.window.look::<Value>()?.ok_or_else(|| self.window.unexpected("an object"))?;
        self.length = Some(length);
        *object.make(&["apiVersion"]) = self.of_type.api_version.as_str().into();
        *object.make(&["kind"]) = self.of_type.kind.as_str().into();
        Ok(object)
    }

    pub fn origin(&self) -> &str {
        self.window.origin
    }
}

pub type Visit<'a> = dyn FnMut(&mut Found<'_, '_>) -> Result<()> + 'a;

/// What a walk learns beside the objects.
#[derive(Default)]
pub struct Findings {
    /// One for each list that `snapshot` wrote.
    pub headers: Vec<Header>,
    /// By place, the lists that named their type only after items that needed it, as with sorted keys.
    /// A second walk that knows them visits those items too.
    pub late_types: BTreeMap<Vec<usize>, Type>,
}

pub struct Walk<'a, 'w> {
    window: Window<'w>,
    visit: &'a mut Visit<'a>,
    findings: &'a mut Findings,
    /// The document's number, then the item's in each list.
    place: Vec<usize>,
}

/// What the list around an item says about it.
#[derive(Clone, Copy)]
enum Within<'a> {
    Nothing,
    ListOf(&'a Type),
    ListNotYetNamed,
}

impl<'a, 'w> Walk<'a, 'w> {
    pub fn run(window: Window<'w>, findings: &'a mut Findings, visit: &'a mut Visit<'a>) -> Result<()> {
        let mut walk = Self { window, visit, findings, place: vec![1] };
        while let Some(first) = walk.window.peek()? {
            if first == b'n' {
                walk.window.skip()?;
                continue;
            }
            walk.value(Within::Nothing)?;
            walk.place[0] += 1;
        }
        Ok(())
    }

    /// False if the value had to be passed over because its list is not yet named.
    fn value(&mut self, within: Within<'_>) -> Result<bool> {
        if self.place.len() > DEEPEST_NESTING {
            let message = format!("{} is nested over {DEEPEST_NESTING} levels deep", self.window.origin);
            return Err(problem(message, "save objects with `kubectl get -o yaml` or `-o json`"));
        }
        let opening = match self.window.peek()? {
            Some(b'[') => return self.items(Within::Nothing),
            Some(b'{') => Some(self.opening()?),
            _ => None,
        };
        match (opening, within) {
            (Some(opening), _) if opening.may_be_list() => self.list_or_object(within).map(|()| true),
            (Some(opening), Within::ListOf(implied)) if opening.of_type.kind.is_empty() => self.object(implied),
            (Some(opening), Within::ListNotYetNamed) if opening.of_type.kind.is_empty() => self.pass_over(),
            (Some(opening), _) => self.object(&opening.of_type),
            (None, Within::ListNotYetNamed) => self.pass_over(),
            (None, _) => {
                self.window.skip()?;
                Err(not_an_object(&self.place()))
            }
        }
    }

    fn pass_over(&mut self) -> Result<bool> {
        self.window.skip().map(|()| false)
    }

    fn object(&mut self, of_type: &Type) -> Result<bool> {
        if of_type.kind.is_empty() || of_type.api_version.is_empty() {
            // Broken text is the likelier cause, and the better message.
            self.window.skip()?;
            return Err(self.untyped(of_type));
        }
        let mut found = Found { of_type, window: &mut self.window, length: None };
        (self.visit)(&mut found)?;
        match found.length {
            Some(length) => self.window.advance(length),
            None => self.window.skip()?,
        }
        Ok(true)
    }

    fn items(&mut self, within: Within<'_>) -> Result<bool> {
        let (mut all_visited, mut number) = (true, 0);
        self.window.expect(b'[')?;
        while !self.window.take_if(b']')? {
            if number > 0 {
                self.window.expect(b',')?;
            }
            number += 1;
            self.place.push(number);
            all_visited &= self.value(within)?;
            self.place.pop();
        }
        Ok(all_visited)
    }

    /// Only the end of it shows for sure which of the two it is.
    fn list_or_object(&mut self, within: Within<'_>) -> Result<()> {
        let (mut fields, mut all_visited) = (Value::Object(Map::new()), true);
        let mut separator = b'{';
        while separator == b'{' || !self.window.take_if(b'}')? {
            self.window.expect(std::mem::replace(&mut separator, b','))?;
            let key: String = self.window.take("a key")?;
            self.window.expect(b':')?;
            let known = self.findings.late_types.get(&self.place).cloned().unwrap_or_else(|| Type::of(&fields));
            if key != "items" || self.window.peek()? != Some(b'[') || !known.may_be_list() {
                fields[key] = self.window.take("a value")?;
                continue;
            }
            Header::of(&fields, self.window.origin)?;
            let item_type = known.of_items();
            all_visited = self.items(match &item_type {
                _ if known.kind.is_empty() || known.api_version.is_empty() => Within::ListNotYetNamed,
                Some(implied) => Within::ListOf(implied),
                None => Within::Nothing,
            })?;
            fields[key] = Value::Array(Vec::new());
        }

        let own = Type::of(&fields);
        let is_list = own.kind.ends_with("List") && fields.get("items").is_some();
        if is_list && !fields.text(&["metadata", "continue"]).is_empty() {
            return Err(one_page(&self.place()));
        }
        if !all_visited && !own.kind.is_empty() && !own.api_version.is_empty() {
            self.findings.late_types.insert(self.place.clone(), own);
        } else if is_list && all_visited {
            self.findings.headers.extend(Header::of(&fields, self.window.origin)?);
        } else {
            let own = match within {
                Within::ListOf(implied) if own.kind.is_empty() => implied,
                _ => &own,
            };
            if own.kind.is_empty() || own.api_version.is_empty() {
                return Err(self.untyped(own));
            }
            let text = fields.to_string();
            let window = &mut Window::new(text.as_bytes(), self.window.origin);
            (self.visit)(&mut Found { of_type: own, window, length: None })?;
        }
        Ok(())
    }

    fn opening(&mut self) -> Result<Opening> {
        loop {
            let mut opening = Opening::default();
            // To the parser, stopping early is an error too. Real ones are met again when the object is read.
            let parsed = serde_json::Deserializer::from_str(self.window.rest()).deserialize_map(&mut opening);
            let ran_out = !opening.is_enough() && parsed.is_err_and(|error| self.window.ran_out(&error));
            if !ran_out || !self.window.grow()? {
                return Ok(opening);
            }
        }
    }

    fn untyped(&self, of_type: &Type) -> anyhow::Error {
        untyped(&self.place(), if of_type.kind.is_empty() { "kind" } else { "apiVersion" })
    }

    fn place(&self) -> String {
        let items: String = self.place[1..].iter().map(|number| format!(", item {number}")).collect();
        format!("{}, document {}{items}", self.window.origin, self.place[0])
    }
}

impl Type {
    fn of(object: &Value) -> Self {
        Self { api_version: object.text(&["apiVersion"]).to_owned(), kind: object.kind().to_owned() }
    }

    fn may_be_list(&self) -> bool {
        self.kind.is_empty() || self.kind.ends_with("List")
    }

    /// The items of a raw NodeList do not say what they are.
    fn of_items(&self) -> Option<Self> {
        let kind = self.kind.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some(Self { api_version: self.api_version.clone(), kind: kind.to_owned() })
    }
}

/// An object's first keys, up to its type or its `items`.
#[derive(Default)]
struct Opening {
    of_type: Type,
    has_items: bool,
}

impl Opening {
    fn is_enough(&self) -> bool {
        self.has_items || !self.of_type.kind.is_empty() && !self.of_type.api_version.is_empty()
    }

    fn may_be_list(&self) -> bool {
        self.has_items || self.of_type.kind.ends_with("List")
    }
}

impl<'de> Visitor<'de> for &mut Opening {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while !self.is_enough() {
            match fields.next_key::<String>()?.as_deref() {
                Some("apiVersion") => self.of_type.api_version = fields.next_value::<Value>()?.text(&[]).to_owned(),
                Some("kind") => self.of_type.kind = fields.next_value::<Value>()?.text(&[]).to_owned(),
                Some("items") => self.has_items = true,
                Some(_) => fields.next_value().map(|IgnoredAny| ())?,
                None => break,
            }
        }
        Ok(())
    }
}
