/** {@code tideline user} and {@code tideline acl}. */
@NullMarked
package io.tideline.cli.security;

import org.jspecify.annotations.NullMarked;
