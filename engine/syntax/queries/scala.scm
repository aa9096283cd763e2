(package_clause name: (_) @package !body)
(package_clause name: (_) @name body: (_) @body) @namespace
(package_object name: (_) @name body: (_)? @body) @namespace
(import_declaration) @use

(class_definition name: (_) @name body: (_)? @body) @class
(object_definition name: (_) @name body: (_)? @body) @class @distinct
(trait_definition name: (_) @name body: (_)? @body) @interface
(enum_definition name: (_) @name body: (_) @body) @enum
(full_enum_case name: (_) @name) @class
(simple_enum_case name: (_) @name) @field
(instance_expression . [(type_identifier) (generic_type) (stable_type_identifier)] @name (template_body) @class @body @anonymous)
(type_definition name: (_) @name type: (_)? @type) @alias
(given_definition name: (_) return_type: [(type_identifier) (generic_type)] @base body: (with_template_body))
(given_definition name: (_) @name body: (with_template_body) @body) @class @distinct
(given_definition name: (_) @name return_type: [(type_identifier) (generic_type)] @type) @variable
((function_definition name: (_) @name body: (_) @body) @constructor (#eq? @name "this"))
(extension_definition parameters: (parameters . (parameter type: (_) @owner))
  body: (function_definition name: (_) @name !parameters return_type: (_)? @type body: (_) @body) @function @property)
(extension_definition parameters: (parameters . (parameter type: (_) @owner))
  body: (function_definition name: (_) @name return_type: (_)? @type body: (_) @body) @function)
(function_definition name: (_) @name !parameters return_type: (_)? @type body: (_) @body) @function @property
(function_definition name: (_) @name return_type: (_)? @type body: (_) @body) @function
(function_declaration name: (_) @name !parameters return_type: (_)? @type) @function @property
(function_declaration name: (_) @name return_type: (_)? @type) @function
(val_definition pattern: (identifier) @name type: (_)? @type value: (_) @value) @variable
(var_definition pattern: (identifier) @name type: (_)? @type value: (_) @value) @variable
(val_declaration name: (_) @name type: (_) @type) @variable
(var_declaration name: (_) @name type: (_) @type) @variable
(class_parameter name: (_) @name type: (_)? @type) @field
(type_parameters [name: (identifier) @name (_ name: (identifier) @name)] @type_parameter)
(extends_clause [(type_identifier) (generic_type) (stable_type_identifier)] @base)

; A call's arguments are those of its first list.
(_ name: (_) . (parameters (parameter name: (_) @name type: (repeated_parameter_type) @rest) @parameter))
(_ name: (_) . (parameters (parameter name: (_) @name type: (_) @type) @parameter))
(_ name: (_) . (type_parameters) . (parameters (parameter name: (_) @name type: (repeated_parameter_type) @rest) @parameter))
(_ name: (_) . (type_parameters) . (parameters (parameter name: (_) @name type: (_) @type) @parameter))
(parameter name: (_) @name type: (_) @type) @local
(lambda_expression parameters: (identifier) @parameter)
(binding name: (_) @name type: (_)? @type) @parameter
(enumerator . (identifier) @name @local "<-" . (_) @iterable)
(enumerator . (identifier) @name @local "=" . (_) @value)
(typed_pattern pattern: (identifier) @name @local type: (_) @type)
(capture_pattern name: (identifier) @local)
([(case_clause pattern: (identifier) @local) (case_class_pattern (identifier) @local) (tuple_pattern (identifier) @local)
  (infix_pattern left: (identifier) @local) (infix_pattern right: (identifier) @local)]
 (#match? @local "^[a-z]"))

(lambda_expression) @closure
[(block) (indented_block) (case_clause) (for_expression) (extension_definition)] @scope

(call_expression function: [(identifier) @callee (field_expression) @callee (generic_function function: (_) @callee)]
                 arguments: [(arguments) @arguments (block) @trailing (case_block) @trailing (colon_argument) @trailing]) @call
(call_expression function: (call_expression) @value) @cast
(infix_expression operator: (identifier) @callee right: (_) @trailing) @call
(instance_expression . [(type_identifier) (generic_type) (stable_type_identifier)] @callee (arguments)? @arguments) @new
((generic_function function: (field_expression field: (_) @_f) type_arguments: (type_arguments (_) @type)) @cast
 (#eq? @_f "asInstanceOf"))
(function_definition body: [(call_expression) @return (instance_expression) @return (field_expression) @return
                            (identifier) @return (block (_) @return .) (indented_block (_) @return .)])

[(comment) (block_comment)] @comment
(annotation) @decorator

[(if_expression) (for_expression) (while_expression) (do_while_expression) (case_clause) (guard)] @branch

(identifier) @reference
(type_identifier) @reference @typed
(call_expression function: (_) @value @constructed
                 arguments: (arguments (assignment_expression left: (identifier) @initialised @key)))
(arguments (assignment_expression left: (identifier) @label))
(assignment_expression left: (_) @written)
(throw_expression [(instance_expression . (type_identifier) @raised) (call_expression function: (_) @raised)])
(catch_clause (case_block (case_clause pattern: (typed_pattern type: (_) @caught))))
