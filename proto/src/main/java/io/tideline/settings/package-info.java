/**
 * Settings, each declared once as a {@code Setting} and checked together by a {@code SettingSet}. Brokers, topics and
 * clients all use it, so a mistyped name or value gets the same kind of error everywhere.
 */
@NullMarked
package io.tideline.settings;

import org.jspecify.annotations.NullMarked;
