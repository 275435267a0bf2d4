/** The internals of the admin client: topic, group, transaction and cluster operations, all of them blocking. */
@NullMarked
package io.tideline.client.internal.admin;

import org.jspecify.annotations.NullMarked;
