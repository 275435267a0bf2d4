/**
 * The disk work of replicas, which runs off their event loops: when logs are fsynced, and storing the log start offset.
 */
@NullMarked
package io.tideline.replication.disk;

import org.jspecify.annotations.NullMarked;
