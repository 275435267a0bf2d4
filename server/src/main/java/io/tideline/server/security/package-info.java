/**
 * What lies between a port and its protocol: TLS, the limits on connections that have yet to authenticate, and the end of
 * those whose password has been withdrawn. Start at {@code SecurityContext}.
 */
@NullMarked
package io.tideline.server.security;

import org.jspecify.annotations.NullMarked;
