/** A ZooKeeper server in this JVM, with its settings and its TLS. */
@NullMarked
package io.tideline.testkit.zookeeper;

import org.jspecify.annotations.NullMarked;
