(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration) @use

(class_declaration name: (_) @name body: (_) @body) @class
(record_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(annotation_type_declaration name: (_) @name body: (_) @body) @interface
(enum_declaration name: (_) @name body: (_) @body) @enum
(enum_constant name: (_) @name) @field
(object_creation_expression type: (_) @name (class_body) @class @body @anonymous)
(method_declaration type: (_) @type name: (_) @name body: (_)? @body) @method
(annotation_type_element_declaration type: (_) @type name: (_) @name) @method
(constructor_declaration name: (_) @name body: (_) @body) @constructor
(compact_constructor_declaration name: (_) @name body: (_) @body) @constructor
(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @field
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @name)) @field
(record_declaration parameters: (formal_parameters (formal_parameter type: (_) @type name: (_) @name) @field))
(type_parameter (type_identifier) @name (type_bound . (_) @type)?) @type_parameter
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))

(formal_parameter type: (_) @type name: (_) @name) @parameter
(spread_parameter (variable_declarator name: (_) @name)) @parameter @rest
(lambda_expression parameters: (identifier) @parameter)
(inferred_parameters (identifier) @parameter)
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @value) @local)
(enhanced_for_statement type: (_) @type name: (_) @name @local value: (_) @iterable)
(resource type: (_) @type name: (_) @name value: (_) @value) @local
(catch_formal_parameter (catch_type) @type name: (_) @name) @local
(instanceof_expression right: (_) @type name: (_) @name) @local

(lambda_expression) @closure
(argument_list (lambda_expression body: (_) @body) @expected) @arguments
[(block) (enhanced_for_statement) (for_statement)] @scope

(method_invocation !object name: (_) @callee arguments: (_) @arguments) @call @never_local
(method_invocation object: (_) name: (_) @callee arguments: (_) @arguments) @call
(object_creation_expression type: (_) @callee arguments: (_) @arguments) @new
(explicit_constructor_invocation constructor: (_) @callee arguments: (_) @arguments) @call
(method_reference (identifier) @callee .) @call @passed
(cast_expression type: (_) @type) @cast
(ternary_expression consequence: (_) @value alternative: (_) @otherwise) @cast
(binary_expression operator: "+" right: (string_literal) @value) @cast
(binary_expression left: (binary_expression operator: "+" right: (string_literal) @value) operator: "+") @cast
(parenthesized_expression (assignment_expression right: (_) @value)) @cast

[(line_comment) (block_comment)] @comment
[(annotation) (marker_annotation)] @decorator

[(if_statement) (for_statement) (enhanced_for_statement) (while_statement) (do_statement) (switch_label)
 (catch_clause) (ternary_expression)] @branch
(binary_expression operator: ["&&" "||"] @branch)

[(identifier) (this) (super)] @reference
(type_identifier) @reference @typed
(switch_expression condition: (_) @value body: (switch_block (_ (switch_label (identifier) @member @key @shared))))
(annotation name: (_) @type arguments: (annotation_argument_list (element_value_pair key: (_) @initialised @key)))
[(labeled_statement . (identifier) @label) (break_statement (identifier) @label)
 (continue_statement (identifier) @label)]
[(assignment_expression left: (_) @written) (update_expression (_) @written)]
(throw_statement (object_creation_expression type: (_) @raised))
(catch_type (_) @caught)
