/**
 * The cluster's metadata as ZooKeeper holds it. {@code Mirror} caches it and builds each immutable {@code ClusterView};
 * {@code Paths} and {@code Values} are the stored format, which docs/architecture.md describes.
 */
@NullMarked
package io.tideline.coordinator.cluster.view;

import org.jspecify.annotations.NullMarked;
