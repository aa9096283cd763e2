(using_directive "global" @everywhere !name) @use @all
(using_directive . "using" !name) @use @all
(using_directive name: (_)) @use
(namespace_declaration name: (_) @name) @namespace
(file_scoped_namespace_declaration name: (_) @package)

(class_declaration name: (_) @name body: (_)? @body) @class
(struct_declaration name: (_) @name body: (_)? @body) @class
(record_declaration name: (_) @name body: (_)? @body) @class
(interface_declaration name: (_) @name body: (_)? @body) @interface
(enum_declaration name: (_) @name body: (_)? @body) @enum
(enum_member_declaration name: (_) @name) @field
(delegate_declaration name: (_) @name) @alias
(method_declaration returns: (_) @type name: (_) @name body: (_)? @body) @method
(local_function_statement type: (_) @type name: (_) @name body: (_)? @body) @function
(constructor_declaration name: (_) @name body: (_)? @body) @constructor
(destructor_declaration name: (_) @name body: (_)? @body) @method @unbound
(operator_declaration type: (_) @type "operator" @name body: (_)? @body) @method @unbound
(conversion_operator_declaration "operator" @name type: (_) @type body: (_)? @body) @method @unbound
(indexer_declaration type: (_) @type "this" @name) @method @unbound
(property_declaration type: (_) @type name: (_) @name) @field
(field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name))) @field
(event_field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name))) @field
(record_declaration (parameter_list (parameter type: (_) @type name: (_) @name) @field))
(type_parameter name: (_) @name) @type_parameter
(base_list [(identifier) (qualified_name) (generic_name)] @base)

((parameter (modifier) @extended type: (_) @type name: (_) @name) @parameter (#eq? @extended "this"))
(parameter type: (_)? @type name: (_) @name) @parameter
(parameter_list name: (_) @parameter @rest)
(implicit_parameter) @parameter
(variable_declaration type: (_) @type (variable_declarator name: (_) @name "=" (_) @value) @local)
(variable_declaration type: (_) @type (variable_declarator name: (_) @name) @local)
(foreach_statement type: (_) @type left: (identifier) @name @local right: (_) @iterable)
(declaration_pattern type: (_) @type name: (_) @name) @local
(declaration_expression type: (_) @type name: (_) @name) @local
(catch_declaration type: (_) @type name: (_) @name) @local

[(lambda_expression) (anonymous_method_expression)] @closure
(argument_list (argument (lambda_expression body: (_) @body) @expected)) @arguments
[(block) (foreach_statement)] @scope

(invocation_expression function: [(identifier) (generic_name) (member_access_expression) (conditional_access_expression)] @callee
                       arguments: (_) @arguments) @call
(conditional_access_expression
  (invocation_expression function: (member_binding_expression) @callee arguments: (_) @arguments)) @call
(object_creation_expression type: (_) @callee arguments: (_)? @arguments) @new
(cast_expression type: (_) @type) @cast
(as_expression right: (_) @type) @cast

[(comment) (documentation_comment)] @comment
(attribute_list) @decorator

[(if_statement) (for_statement) (foreach_statement) (while_statement) (do_statement) (switch_section)
 (switch_expression_arm) (catch_clause) (conditional_expression)] @branch
(binary_expression operator: ["&&" "||" "??"] @branch)

(identifier) @reference
[(variable_declaration type: (identifier) @typed) (parameter type: (identifier) @typed) (property_declaration type: (identifier) @typed)
 (method_declaration returns: (identifier) @typed) (type_argument_list (identifier) @typed) (nullable_type (identifier) @typed)]
(object_creation_expression type: (_) @type
  initializer: (initializer_expression (assignment_expression left: (identifier) @initialised @key right: (_) @stored)))
[(argument name: (_) @label) (attribute_argument name: (_) @label) (tuple_element name: (_) @label)]
(attribute name: (_) @applied)
(assignment_expression left: (_) @written)
[(throw_statement (object_creation_expression type: (_) @raised)) (throw_expression (object_creation_expression type: (_) @raised))]
(catch_declaration type: (_) @caught)
