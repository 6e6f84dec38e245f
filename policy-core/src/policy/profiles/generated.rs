// Generated from profiles/*.toml by: UPDATE_PROFILES=1 cargo test -p policy-core --all-features

use super::{Profile, Setting};

pub(super) static PROFILES: [Profile; 9] = [
    // stripe
    Profile {
        values: &[(Setting::Destination, 2), (Setting::KeyRetention, 86400000000), (Setting::KeyMaxLength, 255)],
        key_header: "",
        key_field: "",
        packed_replies: "400\u{e}404\u{e}/error/type\u{12}idempotency_error\u{13}identity_conflict\u{16}\u{1e}400\u{e}/error/code\u{12}rate_limit\u{13}refused\u{16}\u{1e}400\u{e}402\u{e}/error/type\u{12}invalid_request_error\u{13}card_error\u{13}rejected\u{16}\u{1e}400\u{e}402\u{e}422\u{e}unrecognised\u{16}\u{1e}2xx\u{e}POST\u{f}/error\u{12}unrecognised\u{16}\u{1e}",
    },
    // adyen
    Profile {
        values: &[(Setting::Destination, 2), (Setting::KeyRetention, 604800000000), (Setting::KeyMaxLength, 64)],
        key_header: "",
        key_field: "",
        packed_replies: "409\u{e}422\u{e}/errorCode\u{12}704\u{13}in_progress\u{16}\u{1e}4xx\u{e}5xx\u{e}transient-error\u{11}true\u{13}server_error\u{16}\u{1e}400\u{e}422\u{e}/errorCode\u{12}rejected\u{16}\u{1e}400\u{e}409\u{e}422\u{e}unrecognised\u{16}\u{1e}2xx\u{e}POST\u{f}/resultCode\u{12}Authorised\u{13}success\u{16}\u{1e}2xx\u{e}POST\u{f}/resultCode\u{12}Refused\u{13}Cancelled\u{13}rejected\u{16}\u{1e}2xx\u{e}POST\u{f}/resultCode\u{12}Pending\u{13}Received\u{13}accepted\u{16}false\u{17}\u{1e}2xx\u{e}POST\u{f}/resultCode\u{12}unrecognised\u{16}false\u{17}\u{1e}2xx\u{e}POST\u{f}/status\u{12}received\u{13}accepted\u{16}false\u{17}\u{1e}",
    },
    // paypal
    Profile {
        values: &[(Setting::Destination, 2), (Setting::KeyRetention, 10800000000), (Setting::KeyMaxLength, 108)],
        key_header: "PayPal-Request-Id",
        key_field: "",
        packed_replies: "409\u{e}422\u{e}_IN_PROGRESS\u{14}in_progress\u{16}\u{1e}400\u{e}409\u{e}422\u{e}DUPLICATE_REQUEST_ID\u{14}precondition_failed\u{16}\u{1e}422\u{e}/details/0/issue\u{12}ALREADY_\u{14}PREVIOUSLY_\u{14}DUPLICATE_\u{14}FULLY_REFUNDED\u{14}precondition_failed\u{16}\u{1e}400\u{e}422\u{e}/name\u{12}INVALID_REQUEST\u{13}UNPROCESSABLE_ENTITY\u{13}rejected\u{16}\u{1e}400\u{e}409\u{e}422\u{e}unrecognised\u{16}\u{1e}2xx\u{e}POST\u{f}/purchase_units/1/payments/captures/0/status\u{12}DECLINED\u{13}FAILED\u{13}PENDING\u{13}unrecognised\u{16}false\u{17}\u{1e}2xx\u{e}POST\u{f}/purchase_units/2/payments\u{12}unrecognised\u{16}false\u{17}\u{1e}2xx\u{e}POST\u{f}/purchase_units/0/payments/authorizations/0/status\u{12}DENIED\u{13}PENDING\u{13}unrecognised\u{16}false\u{17}\u{1e}2xx\u{e}POST\u{f}/purchase_units/0/payments/captures/0/status\u{12}DECLINED\u{13}/purchase_units/1\u{15}rejected\u{16}\u{1e}2xx\u{e}POST\u{f}/purchase_units/0/payments/captures/0/status\u{12}PENDING\u{13}accepted\u{16}\u{1e}2xx\u{e}POST\u{f}/purchase_units/0/payments/captures/0/status\u{12}DECLINED\u{13}FAILED\u{13}unrecognised\u{16}false\u{17}\u{1e}2xx\u{e}POST\u{f}/status\u{12}DECLINED\u{13}DENIED\u{13}rejected\u{16}\u{1e}2xx\u{e}POST\u{f}/status\u{12}PENDING\u{13}accepted\u{16}\u{1e}2xx\u{e}POST\u{f}/status\u{12}FAILED\u{13}CANCELLED\u{13}unrecognised\u{16}false\u{17}\u{1e}",
    },
    // dynamodb
    Profile {
        values: &[(Setting::Destination, 2), (Setting::KeyRetention, 600000000), (Setting::KeyMaxLength, 36)],
        key_header: "",
        key_field: "/ClientRequestToken",
        packed_replies: "400\u{e}/__type\u{12}#TransactionInProgress\u{14}in_progress\u{16}\u{1e}400\u{e}/__type\u{12}#IdempotentParameterMismatch\u{14}identity_conflict\u{16}\u{1e}400\u{e}409\u{e}/__type\u{12}#Throttling\u{14}#ProvisionedThroughputExceeded\u{14}#RequestLimitExceeded\u{14}#TransactionConflict\u{14}#ReplicatedWriteConflict\u{14}refused\u{16}\u{1e}400\u{e}/__type\u{12}#ConditionalCheckFailed\u{14}precondition_failed\u{16}\u{1e}400\u{e}/__type\u{12}#TransactionCanceled\u{14}#Validation\u{14}rejected\u{16}\u{1e}400\u{e}/__type\u{12}#AccessDenied\u{14}#UnrecognizedClient\u{14}#IncompleteSignature\u{14}#MissingAuthenticationToken\u{14}#ResourceNotFound\u{14}denied\u{16}\u{1e}400\u{e}409\u{e}unrecognised\u{16}\u{1e}200\u{e}/UnprocessedItems\u{12}{}\u{13}success\u{16}\u{1e}200\u{e}/UnprocessedItems\u{12}unrecognised\u{16}\u{1e}200\u{e}\"Error\":{\"Code\"\u{14}\"Error\":{\"Message\"\u{14}unrecognised\u{16}\u{1e}",
    },
    // s3
    Profile {
        values: &[],
        key_header: "",
        key_field: "",
        packed_replies: "200\u{e}PUT\u{f}POST\u{f}<Error>\u{14}server_error\u{16}\u{1e}200\u{e}PUT\u{f}POST\u{f}</\u{14}/>\u{14}success\u{16}\u{1e}200\u{e}PUT\u{f}POST\u{f}<?xml\u{14}server_error\u{16}\u{1e}409\u{e}<Code>ConditionalRequestConflict<\u{14}refused\u{16}\u{1e}400\u{e}409\u{e}PUT\u{f}POST\u{f}DELETE\u{f}<Code>RequestTimeout<\u{14}<Code>OperationAborted<\u{14}server_error\u{16}\u{1e}404\u{e}POST\u{f}<Code>NoSuchUpload<\u{14}precondition_failed\u{16}\u{1e}404\u{e}DELETE\u{f}denied\u{16}\u{1e}400\u{e}<Code>\u{14}rejected\u{16}\u{1e}400\u{e}unrecognised\u{16}\u{1e}",
    },
    // github
    Profile {
        values: &[],
        key_header: "",
        key_field: "",
        packed_replies: "403\u{e}429\u{e}secondary rate\u{14}refused\u{16}1m\u{18}\u{1e}404\u{e}denied\u{16}\u{1e}422\u{e}/errors/0/code\u{12}already_exists\u{13}precondition_failed\u{16}\u{1e}",
    },
    // slack
    Profile {
        values: &[(Setting::Destination, 6)],
        key_header: "",
        key_field: "",
        packed_replies: "200\u{e}/ok\u{12}true\u{13}success\u{16}\u{1e}200\u{e}/error\u{12}ratelimited\u{13}rate_limited\u{13}refused\u{16}\u{1e}200\u{e}/error\u{12}not_authed\u{13}invalid_auth\u{13}account_inactive\u{13}token_revoked\u{13}missing_scope\u{13}denied\u{16}\u{1e}200\u{e}/error\u{12}channel_not_found\u{13}not_in_channel\u{13}is_archived\u{13}msg_too_long\u{13}no_text\u{13}invalid_arguments\u{13}rejected\u{16}\u{1e}200\u{e}/ok\u{12}server_error\u{16}\u{1e}2xx\u{e}unrecognised\u{16}\u{1e}",
    },
    // graphql
    Profile {
        values: &[],
        key_header: "",
        key_field: "",
        packed_replies: "2xx\u{e}400\u{e}422\u{e}/errors/0\u{12}/data\u{15}rejected\u{16}\u{1e}2xx\u{e}400\u{e}422\u{e}/errors/0\u{12}server_error\u{16}\u{1e}2xx\u{e}/data\u{12}success\u{16}\u{1e}2xx\u{e}400\u{e}422\u{e}unrecognised\u{16}\u{1e}",
    },
    // openai
    Profile {
        values: &[],
        key_header: "",
        key_field: "",
        packed_replies: "409\u{e}server_error\u{16}\u{1e}200\u{e}true\u{10}success\u{16}\u{1e}200\u{e}POST\u{f}event: error\n\u{14}event: error\r\u{14}event: response.failed\u{14}data: {\"error\"\u{14}server_error\u{16}\u{1e}200\u{e}content-type\u{11}text/event-stream\u{14}text/plain\u{14}text/vtt\u{14}audio/\u{14}octet-stream\u{14}success\u{16}\u{1e}200\u{e}POST\u{f}/status\u{12}failed\u{13}server_error\u{16}\u{1e}200\u{e}POST\u{f}/error/message\u{12}server_error\u{16}\u{1e}",
    },
];
