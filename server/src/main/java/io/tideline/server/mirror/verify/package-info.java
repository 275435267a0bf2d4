/** The comparison of a mirrored partition with its source, record by record, which the partition's leader does. */
@NullMarked
package io.tideline.server.mirror.verify;

import org.jspecify.annotations.NullMarked;
