/**
 * The settings framework: each is declared once as a {@code Setting}, and a {@code SettingSet} validates them together.
 * Brokers, topics and clients all use it, so a mistyped name or value gets the same kind of error everywhere.
 */
@NullMarked
package io.tideline.settings;

import org.jspecify.annotations.NullMarked;
