//! Finds the Kubernetes objects in JSON text of any size: alone, one after another, in arrays and in Lists.
//!
//! kubectl sorts keys, so a List's `kind` often comes after its `items`. In [`Mode::Whole`] the walk looks ahead for
//! the kind, and visits each object once and in order. In [`Mode::Streamed`] it cannot. It visits the items that state
//! their type at once, and leaves the others for a second walk; see [`Findings::late_types`].

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result};
use serde::de::{DeserializeOwned, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::window::{Mode, Window};
use super::yaml::DEEPEST_NESTING;
use crate::error::problem;
use crate::model::kind::Kind;
use crate::model::object::{Json, decode};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TypeMeta {
    pub api_version: String,
    pub kind: String,
}

/// An object of which only the type has been read.
pub struct Found<'a, 'w> {
    pub of_type: &'a TypeMeta,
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

/// What a walk finds besides the objects.
#[derive(Default)]
pub struct Findings {
    /// The fields of each List, with its `items` emptied.
    pub lists: Vec<Value>,
    /// The types of the lists whose items had to be postponed, by the place of the list.
    /// A second walk with the same findings visits every object, including those items.
    pub late_types: BTreeMap<Vec<usize>, TypeMeta>,
}

pub struct Walk<'a, 'w> {
    window: Window<'w>,
    visit: &'a mut Visit<'a>,
    /// Sees the fields of a List that have been read so far, once before its items and once at its end.
    check_list: &'a dyn Fn(&Value) -> Result<()>,
    findings: &'a mut Findings,
    /// The number of the current document, followed by the number of the current item in each enclosing list.
    place: Vec<usize>,
}

/// What the enclosing list says about the type of an item.
#[derive(Clone, Copy)]
enum Parent<'a> {
    Nothing,
    ListOf(&'a TypeMeta),
    ListOfUnknownType,
}

impl<'a, 'w> Walk<'a, 'w> {
    pub fn run(
        window: Window<'w>,
        findings: &'a mut Findings,
        check_list: &'a dyn Fn(&Value) -> Result<()>,
        visit: &'a mut Visit<'a>,
    ) -> Result<()> {
        findings.lists.clear();
        let mut walk = Self { window, visit, check_list, findings, place: vec![1] };
        while let Some(first) = walk.window.peek()? {
            // An empty document is `null`, and is not counted.
            if first == b'n' {
                walk.window.skip()?;
                continue;
            }
            walk.value(Parent::Nothing)?;
            walk.place[0] += 1;
        }
        Ok(())
    }

    /// Returns false if the value was postponed, because it needs the type of its list and that is not known yet.
    fn value(&mut self, parent: Parent<'_>) -> Result<bool> {
        if self.place.len() > DEEPEST_NESTING {
            let message = format!("{} is nested over {DEEPEST_NESTING} levels deep", self.window.origin);
            return Err(problem(message, "save objects with `kubectl get -o yaml` or `-o json`"));
        }
        let first_keys = match self.window.peek()? {
            Some(b'[') => return self.items(Parent::Nothing),
            Some(b'{') => Some(self.first_keys()?),
            _ => None,
        };
        match (first_keys, parent) {
            (Some(first_keys), _) if first_keys.may_be_list() => self.list_or_object(parent).map(|()| true),
            (Some(first_keys), Parent::ListOf(implied)) if first_keys.of_type.kind.is_empty() => self.object(implied),
            (Some(first_keys), Parent::ListOfUnknownType) if first_keys.of_type.kind.is_empty() => self.postpone(),
            (Some(first_keys), _) => self.object(&first_keys.of_type),
            (None, Parent::ListOfUnknownType) => self.postpone(),
            (None, _) => {
                self.window.skip()?;
                let message = format!("{} is plain text or a table, not a Kubernetes object", self.place());
                Err(problem(message, "save objects with `kubectl get -o yaml` or `-o json`"))
            }
        }
    }

    fn postpone(&mut self) -> Result<bool> {
        self.window.skip()?;
        Ok(false)
    }

    fn object(&mut self, of_type: &TypeMeta) -> Result<bool> {
        if !of_type.is_complete() {
            // A syntax error is the likelier cause and gives the better message, so look for one first.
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

    fn items(&mut self, parent: Parent<'_>) -> Result<bool> {
        let (mut all_visited, mut number) = (true, 0);
        self.window.expect(b'[')?;
        while !self.window.take_if(b']')? {
            if number > 0 {
                self.window.expect(b',')?;
            }
            number += 1;
            self.place.push(number);
            all_visited &= self.value(parent)?;
            self.place.pop();
        }
        Ok(all_visited)
    }

    /// Reads an object that may be a List. Only its last key settles whether it is one.
    fn list_or_object(&mut self, parent: Parent<'_>) -> Result<()> {
        let final_type = self.final_type()?;
        let (mut fields, mut all_visited) = (Value::Object(Map::new()), true);
        let mut separator = b'{';
        while separator == b'{' || !self.window.take_if(b'}')? {
            self.window.expect(separator)?;
            separator = b',';
            let key: String = self.window.take("a key")?;
            self.window.expect(b':')?;
            let known = final_type.clone().unwrap_or_else(|| TypeMeta::of(&fields));
            let may_be_list = known.is_list() || final_type.is_none() && known.kind.is_empty();
            if key != "items" || self.window.peek()? != Some(b'[') || !may_be_list {
                fields[key] = self.window.take("a value")?;
                continue;
            }
            (self.check_list)(&fields)?;
            all_visited = if final_type.is_none() && !known.is_complete() {
                self.items(Parent::ListOfUnknownType)?
            } else {
                self.items(known.of_items().as_ref().map_or(Parent::Nothing, Parent::ListOf))?
            };
            fields[key] = Value::Array(Vec::new());
        }

        self.refuse_one_page(&fields)?;
        let stated = TypeMeta::of(&fields);
        if !all_visited && stated.is_complete() {
            self.findings.late_types.insert(self.place.clone(), stated);
        } else if all_visited && is_list(&fields) {
            (self.check_list)(&fields)?;
            self.findings.lists.push(fields);
        } else {
            let of_type = match parent {
                Parent::ListOf(implied) if stated.kind.is_empty() => implied,
                _ => &stated,
            };
            if !of_type.is_complete() {
                return Err(self.untyped(of_type));
            }
            let text = fields.to_string();
            let window = &mut Window::new(text.as_bytes(), self.window.origin, self.window.mode);
            (self.visit)(&mut Found { of_type, window, length: None })?;
        }
        Ok(())
    }

    /// Returns the type that the next object has once all its keys are read, if that can be known now.
    fn final_type(&mut self) -> Result<Option<TypeMeta>> {
        if self.window.mode == Mode::Streamed {
            return Ok(self.findings.late_types.get(&self.place).cloned());
        }
        let Some((object, _)) = self.window.look::<Value>()? else { return Ok(None) };
        self.refuse_one_page(&object)?;
        Ok(Some(TypeMeta::of(&object)))
    }

    fn refuse_one_page(&self, object: &Value) -> Result<()> {
        if is_list(object) && !object.text(&["metadata", "continue"]).is_empty() {
            let message = format!("{} is only one page of a list", self.place());
            return Err(problem(message, "save it with `kubectl get -o json`"));
        }
        Ok(())
    }

    fn first_keys(&mut self) -> Result<FirstKeys> {
        loop {
            let mut first_keys = FirstKeys::default();
            // The parser reports stopping early as an error. A real error comes up again when the object is read.
            let parsed = serde_json::Deserializer::from_str(self.window.rest()).deserialize_map(&mut first_keys);
            let ran_out = !first_keys.is_enough() && parsed.is_err_and(|error| self.window.ran_out(&error));
            if !ran_out || !self.window.grow()? {
                return Ok(first_keys);
            }
        }
    }

    fn untyped(&self, of_type: &TypeMeta) -> anyhow::Error {
        let missing = if of_type.kind.is_empty() { "kind" } else { "apiVersion" };
        let hint = "every Kubernetes object has an apiVersion and a kind; if the file was cut off, save it again";
        problem(format!("{} has no {missing}", self.place()), hint)
    }

    fn place(&self) -> String {
        let items: String = self.place[1..].iter().map(|number| format!(", item {number}")).collect();
        format!("{}, document {}{items}", self.window.origin, self.place[0])
    }
}

fn is_list(object: &Value) -> bool {
    TypeMeta::of(object).is_list() && object.get("items").is_some()
}

impl TypeMeta {
    fn of(object: &Value) -> Self {
        Self { api_version: object.text(&["apiVersion"]).to_owned(), kind: object.kind().to_owned() }
    }

    pub fn is(&self, kind: &Kind) -> bool {
        kind.is(&self.api_version, &self.kind)
    }

    fn is_complete(&self) -> bool {
        !self.kind.is_empty() && !self.api_version.is_empty()
    }

    fn is_list(&self) -> bool {
        self.kind.ends_with("List")
    }

    /// Returns Node for a NodeList. The API server leaves the type out of the items of such a list.
    fn of_items(&self) -> Option<Self> {
        let kind = self.kind.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some(Self { api_version: self.api_version.clone(), kind: kind.to_owned() })
    }
}

/// An object's first keys, up to its type or its `items`.
#[derive(Default)]
struct FirstKeys {
    of_type: TypeMeta,
    has_items: bool,
}

impl FirstKeys {
    fn is_enough(&self) -> bool {
        self.has_items || self.of_type.is_complete()
    }

    fn may_be_list(&self) -> bool {
        self.has_items || self.of_type.is_list()
    }
}

impl<'de> Visitor<'de> for &mut FirstKeys {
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
