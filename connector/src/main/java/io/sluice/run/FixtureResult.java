package io.sluice.run;

import io.sluice.spec.Fixture;
import java.time.Duration;
import java.util.List;

/**
 * How one fixture fared. No text in it holds a secret.
 *
 * @param findings none if it passed
 */
public record FixtureResult(
    Fixture fixture,
    FixtureStatus status,
    List<Finding> findings,
    List<String> notices,
    Duration duration) {}
