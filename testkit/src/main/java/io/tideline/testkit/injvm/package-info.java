/** Brokers and a ZooKeeper server that run in this JVM, and are killed and paused as if they were processes. */
@NullMarked
package io.tideline.testkit.injvm;

import org.jspecify.annotations.NullMarked;
