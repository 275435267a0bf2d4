/**
 * The cluster's metadata as ZooKeeper holds it. {@code MetadataCache} caches it and builds each immutable {@code MetadataImage};
 * {@code ZnodePaths} and {@code ZnodeValues} are the stored format, which docs/architecture.md describes.
 */
@NullMarked
package io.tideline.coordinator.cluster.image;

import org.jspecify.annotations.NullMarked;
