/**
 * Connection security for every listener: TLS, connection quotas, limits on unauthenticated connections, and the
 * closing of connections whose password has changed. Start at {@code SecurityContext}.
 */
@NullMarked
package io.tideline.server.security;

import org.jspecify.annotations.NullMarked;
