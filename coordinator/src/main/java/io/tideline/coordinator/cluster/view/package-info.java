/**
 * The cluster as ZooKeeper holds it. {@code Mirror} keeps a copy and turns it into immutable {@code ClusterView}s;
 * {@code Paths} and {@code Values} are the stored format, which docs/architecture.md describes.
 */
@NullMarked
package io.tideline.coordinator.cluster.view;

import org.jspecify.annotations.NullMarked;
