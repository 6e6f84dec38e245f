//! Hands data to JavaScript as JSON. A writer that cannot fail is far smaller than
//! serde-wasm-bindgen's, whose every field has an error path; the engine module uses that one.

use alloc::string::String;

use serde::ser::{self, Impossible, Serialize};
use wasm_bindgen::prelude::*;

/// What an export returns in place of a bare `JsValue`. Node 20 inlines a call that returns a lone
/// reference, and V8 then aborts the process if the caller is deoptimised during that call.
pub type Returned = Result<JsValue, JsValue>;

#[wasm_bindgen(js_namespace = JSON)]
extern "C" {
    fn parse(text: &str) -> JsValue;
    fn stringify(value: &JsValue) -> String;
}

/// `undefined` for a value that uses a part of serde that [`Writer`] leaves out. None here does.
pub fn to_js(value: &impl Serialize) -> JsValue {
    let mut writer = Writer(String::new());
    value.serialize(&mut writer).map_or(JsValue::UNDEFINED, |()| parse(&writer.0))
}

struct Writer(String);

type Written<T = ()> = Result<T, core::fmt::Error>;

impl Writer {
    #[inline(never)]
    fn push(&mut self, text: &str) {
        self.0.push_str(text);
    }

    /// JavaScript spells text and numbers, so neither escaping nor float formatting is linked in.
    #[inline(never)]
    fn scalar(&mut self, value: &JsValue) -> Written {
        self.push(&stringify(value));
        Ok(())
    }

    #[inline(never)]
    fn separate(&mut self) {
        if !matches!(self.0.as_bytes().last(), Some(b'{' | b'[')) {
            self.push(",");
        }
    }

    #[inline(never)]
    fn key(&mut self, key: &str) {
        self.separate();
        let _ = self.scalar(&key.into());
        self.push(":");
    }

    fn open(&mut self, bracket: &str) -> Written<&mut Self> {
        self.push(bracket);
        Ok(self)
    }

    fn close(&mut self, bracket: &str) -> Written {
        self.push(bracket);
        Ok(())
    }
}

macro_rules! numbers {
    ($($method:ident: $number:ty),+) => {
        $(fn $method(self, number: $number) -> Written {
            self.scalar(&(number as f64).into())
        })+
    };
}

macro_rules! unused {
    ($($method:ident($($argument:ty),*) -> $output:ty;)+) => {
        $(fn $method(self, $(_: $argument),*) -> Written<$output> {
            Err(core::fmt::Error)
        })+
    };
}

type Name = &'static str;
type Unused = Impossible<(), core::fmt::Error>;

impl ser::Serializer for &mut Writer {
    type Ok = ();
    type Error = core::fmt::Error;
    type SerializeSeq = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;
    type SerializeTuple = Unused;
    type SerializeTupleStruct = Unused;
    type SerializeTupleVariant = Unused;

    numbers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    numbers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    numbers!(serialize_f32: f32, serialize_f64: f64);
    unused! {
        serialize_char(char) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(Name) -> ();
        serialize_tuple(usize) -> Unused;
        serialize_tuple_struct(Name, usize) -> Unused;
        serialize_tuple_variant(Name, u32, Name, usize) -> Unused;
    }

    fn serialize_bool(self, flag: bool) -> Written {
        self.scalar(&flag.into())
    }

    fn serialize_str(self, text: &str) -> Written {
        self.scalar(&text.into())
    }

    fn serialize_none(self) -> Written {
        self.scalar(&JsValue::NULL)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Written {
        self.serialize_str(variant)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Written {
        self.open("{")?.key(variant);
        value.serialize(&mut *self)?;
        self.close("}")
    }

    fn serialize_struct_variant(self, _: Name, _: u32, variant: Name, _: usize) -> Written<Self> {
        self.open("{")?.key(variant);
        self.open("{")
    }

    fn serialize_seq(self, _: Option<usize>) -> Written<Self> {
        self.open("[")
    }

    fn serialize_map(self, _: Option<usize>) -> Written<Self> {
        self.open("{")
    }

    fn serialize_struct(self, _: Name, _: usize) -> Written<Self> {
        self.open("{")
    }
}

impl ser::SerializeSeq for &mut Writer {
    type Ok = ();
    type Error = core::fmt::Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.separate();
        value.serialize(&mut **self)
    }

    fn end(self) -> Written {
        self.close("]")
    }
}

impl ser::SerializeMap for &mut Writer {
    type Ok = ();
    type Error = core::fmt::Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        ser::SerializeSeq::serialize_element(self, key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.push(":");
        value.serialize(&mut **self)
    }

    fn end(self) -> Written {
        self.close("}")
    }
}

macro_rules! fields {
    ($kind:ident, $brackets:literal) => {
        impl ser::$kind for &mut Writer {
            type Ok = ();
            type Error = core::fmt::Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: Name, value: &T) -> Written {
                self.key(key);
                value.serialize(&mut **self)
            }

            fn end(self) -> Written {
                self.close($brackets)
            }
        }
    };
}
fields!(SerializeStruct, "}");
fields!(SerializeStructVariant, "}}");
