/**
 * The gRPC listener, for clients and for other brokers, and this broker's own calls to others. It translates messages
 * and holds no broker logic. Start at {@code GrpcListener}.
 */
@NullMarked
package io.tideline.server.grpc;

import org.jspecify.annotations.NullMarked;
