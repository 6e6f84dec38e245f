//! The format version that a stored document carries.

/// Refuses to read anything newer than `CURRENT`. A record stays at [`FIRST`](Self::FIRST) until it
/// holds something that an earlier release would misread, so that the two can share a database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Version<const CURRENT: u32>(u32);

impl<const CURRENT: u32> Version<CURRENT> {
    pub(crate) const FIRST: Self = Self(1);
    pub(crate) const LATEST: Self = Self(CURRENT);
}

#[cfg(feature = "serde")]
impl<const CURRENT: u32> serde::Serialize for Version<CURRENT> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(self.0)
    }
}

#[cfg(feature = "serde")]
impl<'de, const CURRENT: u32> serde::Deserialize<'de> for Version<CURRENT> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            format if (1..=CURRENT).contains(&format) => Ok(Self(format)),
            format => Err(serde::de::Error::custom(format_args!(
                "this version reads format {CURRENT}, not {format}"
            ))),
        }
    }
}
