/**
 * Reads a partition's files with no broker, for {@code tideline log dump} and {@code verify}. It takes no lock and never
 * writes. {@code StoredLog} gives records and batches, {@code FileEntries} what any other file holds, and {@code LogVerifier}
 * the damage.
 */
@NullMarked
package io.tideline.log.inspect;

import org.jspecify.annotations.NullMarked;
