(namespace_definition name: (_) @package !body)
(namespace_definition name: (_) @name body: (_) @body) @namespace
(namespace_use_declaration) @use

(class_declaration name: (_) @name body: (_) @body) @class
(trait_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(enum_declaration name: (_) @name body: (_) @body) @enum
(anonymous_class "class" @name body: (_) @body) @class @hidden @unbound
(enum_case name: (_) @name) @field
(function_definition name: (_) @name return_type: (_)? @type body: (_) @body) @function
(method_declaration name: (_) @name return_type: (_)? @type body: (_)? @body) @method
(property_declaration type: (_)? @type (property_element name: (variable_name (name) @name))) @field
(const_declaration (const_element . (name) @name)) @variable
(base_clause (_) @base)
(class_interface_clause (_) @base)
(use_declaration [(name) (qualified_name)] @base)

(simple_parameter type: (_)? @type name: (_) @name) @parameter
(property_promotion_parameter type: (_)? @type name: (_) @name) @parameter
(property_promotion_parameter type: (_) @type name: (_) @name) @attribute
(variadic_parameter name: (_) @name) @parameter @rest
(assignment_expression left: (variable_name) @name right: (_) @value) @local
(assignment_expression left: (member_access_expression object: (variable_name) @object name: (name) @name)
                       right: (_) @value) @attribute
(foreach_statement . (_) @iterable . [(variable_name) @name @local (pair (variable_name) @name @local .)])
(catch_clause type: (_) @type name: (_) @name @local)

[(anonymous_function) (arrow_function)] @closure

(function_call_expression function: (_) @callee arguments: (_) @arguments) @call
(member_call_expression name: (_) @callee arguments: (_) @arguments) @call
(nullsafe_member_call_expression name: (_) @callee arguments: (_) @arguments) @call
(scoped_call_expression name: (_) @callee arguments: (_) @arguments) @call
(object_creation_expression [(name) (qualified_name)] @callee (arguments)? @arguments) @new
(return_statement (_) @return)

(comment) @comment
(attribute_list) @decorator

[(if_statement) (else_if_clause) (for_statement) (foreach_statement) (while_statement) (do_statement)
 (case_statement) (match_conditional_expression) (catch_clause) (conditional_expression)] @branch
(binary_expression operator: ["&&" "||" "??" "and" "or"] @branch)

[(name) (variable_name) (relative_scope)] @reference
(named_type (_) @typed)
(scoped_property_access_expression scope: (_) @value name: (variable_name (name) @member @key))
(argument name: (_) @label)
[(assignment_expression left: (member_access_expression) @written) (augmented_assignment_expression left: (_) @written)]
(throw_expression (object_creation_expression [(name) (qualified_name)] @raised))
(catch_clause type: (type_list (_) @caught))
; A callable that is written as [$this, 'method'] or [Type::class, 'method'].
(array_creation_expression . (array_element_initializer . [(variable_name) @value (class_constant_access_expression . (_) @value)] .)
                           . (array_element_initializer . (string (string_content) @member @key) .) .)
