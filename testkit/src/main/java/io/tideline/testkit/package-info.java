/**
 * The test kit: a real Tideline cluster in a test's JVM, which breaks on demand. Start at {@link
 * io.tideline.testkit.TidelineCluster} or {@link io.tideline.testkit.TidelineTest}.
 *
 * <p>This package is public API, and those below it are not. Its classes share a class loader with the application, so
 * they use none of the broker's classes or libraries.
 */
@NullMarked
package io.tideline.testkit;

import org.jspecify.annotations.NullMarked;
