/** The recurring work on a broker's disks: retention, compaction, checkpoints and the detection of a stalled disk. */
@NullMarked
package io.tideline.server.storage;

import org.jspecify.annotations.NullMarked;
