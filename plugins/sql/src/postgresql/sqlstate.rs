//! The SQLSTATE codes that the verifier acts on, by the names that PostgreSQL's manual gives them.

pub const ACTIVE_SQL_TRANSACTION: &str = "25001";
pub const AMBIGUOUS_PARAMETER: &str = "42P08";
pub const CANNOT_CONNECT_NOW: &str = "57P03";
pub const GROUPING_ERROR: &str = "42803";
pub const IN_FAILED_SQL_TRANSACTION: &str = "25P02";
pub const INDETERMINATE_DATATYPE: &str = "42P18";
pub const INVALID_COLUMN_REFERENCE: &str = "42P10";
pub const INVALID_TRANSACTION_TERMINATION: &str = "2D000";
pub const QUERY_CANCELED: &str = "57014";
pub const READ_ONLY_SQL_TRANSACTION: &str = "25006";
pub const SYNTAX_ERROR: &str = "42601";
