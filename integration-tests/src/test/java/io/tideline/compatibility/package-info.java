/**
 * Holds this version to what the last release offered. Start at {@code Surface}, which spells each promise out as lines
 * of text. {@code Baseline} compares them with those of the release.
 */
package io.tideline.compatibility;
