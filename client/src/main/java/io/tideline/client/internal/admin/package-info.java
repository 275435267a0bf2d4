/** The internals of the admin client: topic, group, transaction, cluster and access operations, all of them blocking. */
@NullMarked
package io.tideline.client.internal.admin;

import org.jspecify.annotations.NullMarked;
