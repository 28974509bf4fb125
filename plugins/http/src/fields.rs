//! Names with text values, as headers, a query and a form are written in a recipe.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Map, Value};
use uat_plugin_api::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

/// A value that can be written in several ways.
pub trait Forms {
    /// Names the ways. It describes the schema's choice, and is shown when a value fits none.
    const FORMS: &str;
}

impl Forms for Scalar {
    const FORMS: &str = "a string, a number or a boolean";
}

/// A string, number or boolean, as text. A placeholder may give any of them.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Value")]
pub struct Scalar(pub String);

impl TryFrom<Value> for Scalar {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let found = match value {
            Value::String(text) => return Ok(Self(text)),
            Value::Number(_) | Value::Bool(_) => return Ok(Self(value.to_string())),
            Value::Null => "null",
            Value::Array(_) => "a list",
            Value::Object(_) => "a table",
        };
        Err(format!("expected a string, a number or a boolean, found {found}"))
    }
}

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean"] })
    }
}

/// A table in the order written. A list repeats its name, once for each item.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Map<String, Value>", bound = "T: TryFrom<Value, Error = String>")]
pub struct Fields<T = Scalar>(pub Vec<(String, Vec<T>)>);

impl<T> Fields<T> {
    /// Every name with each of its values.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().flat_map(|(name, values)| values.iter().map(move |value| (&**name, value)))
    }
}

impl<T> Default for Fields<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: TryFrom<Value, Error = String>> TryFrom<Map<String, Value>> for Fields<T> {
    type Error = String;

    fn try_from(table: Map<String, Value>) -> Result<Self, String> {
        let field = |(name, value)| {
            let values = match value {
                Value::Array(items) => items,
                one => vec![one],
            };
            match values.into_iter().map(T::try_from).collect() {
                Ok(values) => Ok((name, values)),
                Err(cause) => Err(format!("`{name}`: {cause}")),
            }
        };
        table.into_iter().map(field).collect::<Result<_, _>>().map(Self)
    }
}

impl<T: JsonSchema + Forms> JsonSchema for Fields<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("FieldsOf{}", T::schema_name()).into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<T>();
        json_schema!({
            "type": "object",
            "additionalProperties": {
                "description": format!("{}, alone or in a list", T::FORMS),
                "anyOf": [one, { "type": "array", "items": one }]
            }
        })
    }
}

/// Text, or the table `T` that says more.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Value", bound(deserialize = "T: serde::de::DeserializeOwned"))]
pub enum TextOr<T> {
    Text(Scalar),
    Table(T),
}

impl<T: serde::de::DeserializeOwned> TryFrom<Value> for TextOr<T> {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        if value.is_object() {
            serde_json::from_value(value).map(Self::Table).map_err(|error| error.to_string())
        } else {
            Scalar::try_from(value).map(Self::Text)
        }
    }
}

impl<T: JsonSchema> JsonSchema for TextOr<T>
where
    Self: Forms,
{
    fn schema_name() -> Cow<'static, str> {
        format!("TextOr{}", T::schema_name()).into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let forms = [generator.subschema_for::<Scalar>(), generator.subschema_for::<T>()];
        json_schema!({ "description": Self::FORMS, "anyOf": forms })
    }
}
