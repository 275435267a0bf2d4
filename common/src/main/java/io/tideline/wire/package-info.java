/**
 * gRPC as a data path: messages whose record batches bypass protobuf objects, and the Netty transport under them.
 * Start at {@code Framed}.
 */
@NullMarked
package io.tideline.wire;

import org.jspecify.annotations.NullMarked;
