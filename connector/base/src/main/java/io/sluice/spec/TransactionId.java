package io.sluice.spec;

/** Delta's {@code txnAppId} and {@code txnVersion}: what makes a write idempotent. */
public record TransactionId(String application, long version) {}
