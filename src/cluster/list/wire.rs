//! The protobuf wire format, read straight into the model's types.
//!
//! Pods and nodes are decoded as the bytes arrive, and fields that no command reads are skipped. Only the tests use
//! prost. It decodes a message only when all of it is in memory, so splitting a list as it arrives would stay ours. It
//! would also need a second set of structs for quantities, times and enums.

use crate::error::api::ApiError;

const MAGIC: &[u8] = b"k8s\0";
/// This is far above the 1.5 MiB that etcd allows an object.
const LARGEST_ITEM: usize = 64 << 20;

#[derive(Debug, PartialEq)]
pub enum Fault {
    /// The bytes end inside a value.
    Short,
    Malformed(&'static str),
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Short => Self::Garbled("a protobuf field runs past the end of its message".into()),
            Fault::Malformed(what) => Self::Garbled(format!("its protobuf holds {what}")),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

impl<'a> Field<'a> {
    pub fn number(self) -> Result<u64, Fault> {
        if let Self::Number(number) = self { Ok(number) } else { Err(Fault::Malformed("bytes in place of a number")) }
    }

    fn bytes(self) -> Result<&'a [u8], Fault> {
        if let Self::Bytes(bytes) = self { Ok(bytes) } else { Err(Fault::Malformed("a number in place of bytes")) }
    }

    /// Replaces invalid UTF-8, as the server does in JSON.
    pub fn text(self) -> Result<std::borrow::Cow<'a, str>, Fault> {
        let bytes = self.bytes()?;
        Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into))
    }

    /// Visits the fields of a message with their numbers.
    pub fn each(self, mut visit: impl FnMut(u64, Field<'a>) -> Result<(), Fault>) -> Result<(), Fault> {
        let mut rest = self.bytes()?;
        while !rest.is_empty() {
            let (number, field) = take_field(&mut rest)?;
            visit(number, field)?;
        }
        Ok(())
    }

    pub fn decode<T: Merge + Default>(self) -> Result<T, Fault> {
        let mut value = T::default();
        value.merge(self)?;
        Ok(value)
    }
}

/// Reads one occurrence of a field. It replaces a scalar, is appended to a list, or is merged into a message.
pub trait Merge {
    fn merge(&mut self, field: Field<'_>) -> Result<(), Fault>;
}

fn take_varint(rest: &mut &[u8]) -> Result<u64, Fault> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *rest.split_off_first().ok_or(Fault::Short)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(Fault::Malformed("a number of over ten bytes"))
}

fn take_field<'a>(rest: &mut &'a [u8]) -> Result<(u64, Field<'a>), Fault> {
    let key = take_varint(rest)?;
    let length = match key & 7 {
        0 => return Ok((key >> 3, Field::Number(take_varint(rest)?))),
        1 => 8,
        2 => take_varint(rest)?,
        5 => 4,
        _ => return Err(Fault::Malformed("an unknown wire type")),
    };
    let length = usize::try_from(length).ok().filter(|length| *length <= LARGEST_ITEM);
    let length = length.ok_or(Fault::Malformed("an object of over 64 MiB"))?;
    Ok((key >> 3, Field::Bytes(rest.split_off(..length).ok_or(Fault::Short)?)))
}

/// Splits a list into its fields as the bytes arrive. The answer starts with [`MAGIC`], followed by a
/// `runtime.Unknown` message whose field 2 is the list.
#[derive(Default)]
pub struct ListStream {
    pending: Vec<u8>,
    stage: Stage,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Magic,
    Envelope,
    List {
        length: u64,
        left: u64,
    },
}

impl ListStream {
    pub fn feed(
        &mut self,
        chunk: &[u8],
        mut visit: impl FnMut(u64, Field<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.pending.extend_from_slice(chunk);
        let mut rest = self.pending.as_slice();
        while !self.is_complete() {
            let mut ahead = rest;
            match self.stage.step(&mut ahead) {
                Ok((stage, field)) => {
                    if let Some((number, field)) = field {
                        visit(number, field)?;
                    }
                    (self.stage, rest) = (stage, ahead);
                }
                Err(Fault::Short) => break,
                Err(fault) => return Err(fault),
            }
        }
        let kept = if self.is_complete() { 0 } else { rest.len() };
        self.pending.drain(..self.pending.len() - kept);
        Ok(())
    }

    pub fn is_complete(&self) -> bool {
        matches!(self.stage, Stage::List { left: 0, .. })
    }

    /// Returns the share of the list's bytes that has been read, from 0 to 1.
    pub fn share_done(&self) -> f64 {
        if let Stage::List { length, left } = self.stage { 1.0 - left as f64 / length as f64 } else { 0.0 }
    }
}

impl Stage {
    fn step<'a>(self, rest: &mut &'a [u8]) -> Result<(Self, Option<(u64, Field<'a>)>), Fault> {
        const RAW_KEY: u8 = 2 << 3 | 2;
        match self {
            Self::Magic if rest.split_off(..MAGIC.len()).ok_or(Fault::Short)? == MAGIC => Ok((Self::Envelope, None)),
            Self::Magic => Err(Fault::Malformed("no Kubernetes envelope")),
            Self::Envelope if rest.first() == Some(&RAW_KEY) => {
                *rest = &rest[1..];
                take_varint(rest).map(|length| (Self::List { length, left: length }, None))
            }
            Self::Envelope => take_field(rest).map(|_| (self, None)),
            Self::List { length, left } => {
                let before = rest.len();
                let field = take_field(rest)?;
                let left = left.checked_sub((before - rest.len()) as u64);
                let left = left.ok_or(Fault::Malformed("an item that overruns its list"))?;
                Ok((Self::List { length, left }, Some(field)))
            }
        }
    }
}
