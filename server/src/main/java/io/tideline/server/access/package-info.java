/**
 * Authentication and authorization. {@code Authenticator} checks passwords, and {@code Authorizer} gives each caller
 * the {@code CallerRights} that the broker's operations consult. The package knows nothing of sockets.
 */
@NullMarked
package io.tideline.server.access;

import org.jspecify.annotations.NullMarked;
