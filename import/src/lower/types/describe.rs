//! Types in messages, spelled as LLVM does.

use wavesmith_ir::{Space, Type};

use super::{Member, Shape, TypeId, Types};

impl Types {
    /// The type as a message shows it, with a struct's inner aggregates left out.
    pub fn describe(&self, ty: TypeId) -> String {
        match self[ty].shape {
            Shape::Scalar => describe_scalar(self[ty].part).to_owned(),
            Shape::BFloat => "bfloat".to_owned(),
            Shape::Odd { bits } => format!("i{bits}"),
            Shape::Vector { element, lanes } => format!("<{lanes} x {}>", self.describe(element)),
            Shape::Array { element, length } => format!("[{length} x {}]", self.describe(element)),
            Shape::Struct { first_field, fields, .. } => {
                let describe = |field: &Member| match self[field.ty].part {
                    Type::Void => "...".to_owned(),
                    _ => self.describe(field.ty),
                };
                let fields: Vec<_> =
                    self.fields[first_field as usize..][..fields as usize].iter().map(describe).collect();
                format!("{{ {} }}", fields.join(", "))
            }
        }
    }
}

fn describe_scalar(ty: Type) -> &'static str {
    match ty {
        Type::Void => "void",
        Type::I1 => "i1",
        Type::I8 => "i8",
        Type::I16 => "i16",
        Type::I32 => "i32",
        Type::I64 => "i64",
        Type::F16 => "half",
        Type::F32 => "float",
        Type::F64 => "double",
        Type::Ptr(Space::Global) => "ptr addrspace(1)",
        Type::Ptr(Space::Shared) => "ptr addrspace(3)",
        Type::Ptr(Space::Constant) => "ptr addrspace(4)",
        Type::Ptr(Space::Private) => "ptr addrspace(5)",
        Type::Ptr(Space::Generic) => "ptr",
    }
}
