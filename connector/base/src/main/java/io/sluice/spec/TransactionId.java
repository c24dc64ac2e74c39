package io.sluice.spec;

/** Delta's {@code txnAppId} and {@code txnVersion}: what makes a repeated write a replay. */
public record TransactionId(String application, long version) {}
