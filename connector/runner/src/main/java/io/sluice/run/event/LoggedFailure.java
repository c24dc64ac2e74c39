package io.sluice.run.event;

/** An event's error. The message starts with the code in brackets. */
public record LoggedFailure(String className, String message, String code) {}
