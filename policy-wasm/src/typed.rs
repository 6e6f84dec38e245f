//! Reads a Rust type from a JavaScript value. An unknown field is an error, and errors have paths.

use alloc::string::String;

use policy_core::policy::Node;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};
use wasm_bindgen::JsValue;

use crate::{Fault, input};

const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// `name` is what the caller knows the value as.
pub fn read<T: DeserializeOwned>(name: &str, value: &JsValue) -> Result<T, Fault> {
    read_up_to(input::MAX_VALUES, name, value)
}

pub fn read_up_to<T: DeserializeOwned>(
    max_values: u32,
    name: &str,
    value: &JsValue,
) -> Result<T, Fault> {
    let read = input::read(value, max_values).and_then(|node| T::deserialize(Reader(&node)));
    read.map_err(|fault| fault.within(&name))
}

struct Reader<'a>(&'a Node);

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            Node::Flag(flag) => visitor.visit_bool(*flag),
            Node::Number(number) => match *number as u64 {
                whole @ ..=MAX_SAFE_INTEGER if whole as f64 == *number => visitor.visit_u64(whole),
                _ => visitor.visit_f64(*number),
            },
            Node::Text(text) => visitor.visit_str(text),
            Node::List(items) => visitor.visit_seq(Items { items, next: 0 }),
            Node::Table(entries) => visitor.visit_map(Entries(entries)),
            _ => visitor.visit_unit(),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if matches!(self.0, Node::Nothing) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Node::Table(entries) = self.0 else { return Err(Fault::new("expected an object")) };
        // A newer format should be refused for its version, rather than for a field that it adds.
        let value = visitor.visit_map(Entries(entries));
        match entries.iter().find(|(key, _)| !fields.contains(&key.as_str())) {
            Some((key, _)) if value.is_ok() || !fields.contains(&"format") => {
                Err(Fault::unknown_field(key, fields))
            }
            _ => value,
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.0 {
            Node::Text(name) => visitor.visit_enum(StrDeserializer::new(name)),
            Node::Table(one) if one.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries(one)))
            }
            _ => Err(Fault::new("expected a name, or an object with one key")),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map identifier ignored_any
    }
}

struct Items<'a> {
    items: &'a [Node],
    next: usize,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Fault> {
        let index = self.next;
        self.next += 1;
        let item = self.items.get(index).map(|item| seed.deserialize(Reader(item)));
        item.transpose().map_err(|fault| fault.within(&index))
    }
}

/// The entries that are left. One that is null or undefined counts as not set.
struct Entries<'a>(&'a [(String, Node)]);

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Fault> {
        while let [(_, Node::Nothing), rest @ ..] = self.0 {
            self.0 = rest;
        }
        self.0.first().map(|(key, _)| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        let (key, value) = self.0.split_off_first().ok_or_else(|| Fault::new("no value"))?;
        seed.deserialize(Reader(value)).map_err(|fault| fault.within(key))
    }
}
