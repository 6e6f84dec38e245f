//! The errors that Node.js gives for a failed request.

/// Node raises these only while it verifies a certificate, before any request is written.
const CERTIFICATE_ERRORS: [&str; 7] = [
    "CERT_HAS_EXPIRED",
    "CERT_NOT_YET_VALID",
    "DEPTH_ZERO_SELF_SIGNED_CERT",
    "ERR_TLS_CERT_ALTNAME_INVALID",
    "SELF_SIGNED_CERT_IN_CHAIN",
    "UNABLE_TO_GET_ISSUER_CERT_LOCALLY",
    "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
];

/// Whether an error proves that the server acted on no part of the request, which is what
/// [`observe_failure`](super::http::observe_failure) asks. A reset or a closed socket looks the
/// same before and after a commit, and a browser's errors have no `code` or `syscall`.
///
/// ```
/// use policy_core::protocol::node::was_not_processed;
///
/// let refused = "Stream closed with error code NGHTTP2_REFUSED_STREAM";
/// assert!(was_not_processed("ERR_HTTP2_STREAM_ERROR", "", refused));
/// assert!(was_not_processed("ECONNREFUSED", "connect", ""));
/// assert!(!was_not_processed("EHOSTUNREACH", "read", ""));
/// assert!(!was_not_processed("ECONNRESET", "read", "read ECONNRESET"));
/// ```
pub fn was_not_processed(code: &str, syscall: &str, message: &str) -> bool {
    matches!(syscall, "connect" | "getaddrinfo")
        || matches!(code, "UND_ERR_CONNECT_TIMEOUT" | "UND_ERR_INVALID_ARG" | "UND_ERR_NOT_SUPPORTED")
        || CERTIFICATE_ERRORS.contains(&code)
        // Only their messages tell the rest apart.
        || message == "bad port"
        || ["before secure TLS connection", "NGHTTP2_REFUSED_STREAM", "when HTTP Tunneling"]
            .iter()
            .any(|words| super::contains(message, words))
}

/// Whether an SDK made this key for one request and kept it nowhere, so that no process that
/// crashed can have sent it.
pub fn is_sdks_own_key(key: &str) -> bool {
    key.as_bytes().starts_with(b"stripe-node-retry-")
}
