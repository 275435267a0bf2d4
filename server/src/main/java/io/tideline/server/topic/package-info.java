/** Creating, changing and deleting topics, by way of the controller. Start at {@code TopicOperations}. */
@NullMarked
package io.tideline.server.topic;

import org.jspecify.annotations.NullMarked;
