/** The implementation of the public test kit, on a {@code LocalCluster} in this JVM. It is not public API. */
@NullMarked
package io.tideline.testkit.embedded;

import org.jspecify.annotations.NullMarked;
