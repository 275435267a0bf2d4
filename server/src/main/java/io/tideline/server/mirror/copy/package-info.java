/** The copying of records from a mirror's source, on each partition's leader. Start at {@link MirrorFetchers}. */
@NullMarked
package io.tideline.server.mirror.copy;

import org.jspecify.annotations.NullMarked;
