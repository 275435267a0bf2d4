/**
 * Internal. Creates, describes, alters, trims and deletes topics, blocking the caller's thread.
 */
@NullMarked
package io.tideline.client.internal.admin;

import org.jspecify.annotations.NullMarked;
