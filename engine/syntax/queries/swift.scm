(import_declaration (identifier) @module) @import

(class_declaration declaration_kind: "extension" name: (_) @name body: (_) @body) @extension
(class_declaration declaration_kind: "enum" name: (_) @name body: (_) @body) @enum
(class_declaration name: (_) @name body: (_) @body) @class
(protocol_declaration name: (_) @name body: (_) @body) @interface
(typealias_declaration (type_identifier) @name "=" . (_) @type) @alias
(function_declaration "func" . (_) @name "->" . (_) @type body: (_) @body) @function
(function_declaration "func" . (_) @name body: (_) @body) @function
(protocol_function_declaration "func" . (_) @name "->" . (_) @type) @method
(protocol_function_declaration "func" . (_) @name) @method
(init_declaration "init" @name body: (_)? @body) @constructor
(deinit_declaration "deinit" @name body: (_) @body) @method
(enum_entry (simple_identifier) @name) @field
(property_declaration (pattern bound_identifier: (_) @name) . (type_annotation) @type) @variable
(property_declaration (pattern bound_identifier: (_) @name) value: (_)? @value) @variable
(protocol_property_declaration (pattern bound_identifier: (_) @name) (type_annotation) @type) @field
(type_parameter (type_identifier) @name (user_type)? @type) @type_parameter
(inheritance_specifier inherits_from: (_) @base)

(_ (parameter (simple_identifier) @name . ":" (_) @type .) @parameter . "=" @optional)
(parameter (simple_identifier) @name . ":" (_) @type .) @parameter
(lambda_parameter . (simple_identifier) @parameter)
(for_statement item: (pattern bound_identifier: (_) @name @local) collection: (_) @iterable)
(guard_statement bound_identifier: (_) @name @local . "=" . (_) @value)
(if_statement bound_identifier: (_) @name @local . "=" . (_) @value)

[(lambda_literal) (computed_property)] @closure

(call_expression . [(simple_identifier) (navigation_expression)] @callee
                 (call_suffix (value_arguments "(") @arguments (lambda_literal)? @trailing)) @call
(call_expression . [(simple_identifier) (navigation_expression)] @callee (call_suffix . (lambda_literal) @trailing)) @call
(constructor_expression constructed_type: (_) @callee (constructor_suffix (value_arguments) @arguments)) @new
(as_expression (as_operator) . (_) @type) @cast

[(comment) (multiline_comment)] @comment
(modifiers (attribute) @decorator)

[(if_statement) (guard_statement) (for_statement) (while_statement) (repeat_while_statement) (switch_entry)
 (catch_block) (ternary_expression) (conjunction_expression) (disjunction_expression)] @branch

[(simple_identifier) (self_expression)] @reference
(type_identifier) @reference @typed
[(value_argument_label (simple_identifier) @label) (parameter external_name: (_) @label) (pattern bound_identifier: (_) @label)]
(assignment target: (_) @written)
