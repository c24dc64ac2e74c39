package io.sluice.spec;

import java.util.List;

/**
 * A virtual view that a write defines.
 *
 * @param name as the user typed it
 */
public record ViewSpec(String name, List<Expectation> expectations) {}
